"""XML, libraries' files, folders, and predictions that have no tokens or ids of their own."""

import pytest
from spanref.corpora import Document, InputFile, Layout, Span, SpanrefError, read_corpus
from spanref.corpora.parsing.form import claims
from spanref.harness import score
from support.corpora import mentions
from support.other_forms import CORPORA, FOUND, PREDICTIONS, SPANS, TEXT, content_of, doc_bin

GOLD = [Document("d", TEXT, tuple(Span(*span) for span in SPANS))]
SAVED = {"as is": str, "on Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n"}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", CORPORA)
def test_each_form_gives_the_same_corpus(write, name, saved):
    path = write(name, SAVED[saved](content_of(name)))
    assert [form.name for form in claims(InputFile(path))] == [CORPORA[name][0]]
    [document] = read_corpus(path)
    assert (document.text, document.spans) == (TEXT, GOLD[0].spans)


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", CORPORA | PREDICTIONS)
def test_each_form_gives_the_same_predictions(write, name, saved):
    assert score(GOLD, write(name, SAVED[saved](content_of(name)))).f1 == 1


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("bioc.xml", "<offset>12", "<offset>5", "overlaps the one before"),
        ("bioc.xml", "<offset>12", "<offset>99999999999", "too far out"),
        ("bioc.xml", 'key="type"', 'key="kind"', "label=KEY"),
        ("bioc.xml", 'SYSTEM "BioC.dtd">', '[<!ENTITY a "b">]>', "entities of its own"),
        ("bioc.json", '"offset": 17', '"offset": 16', "1 of 2 recorded mentions"),
        ("bigbio.jsonl", '"Venn"', '"Vane"', "--trust-offsets"),
        ("muc.xml", " left ", " & ", "line 2: not well-formed"),
        ("d.xmi", "t:NamedEntity", "t:Other", "TypeSystem.xml"),
        ("a.gold_conll", "*) -", "* -", "line 3: its bracket is never closed"),
        ("grouped.json", "Brindle", "Oslo", "1 of 2 recorded mentions"),
        ("grouped.json", "]]", "], []]", "2 lists of entities, but the corpus has 1"),
        ("grouped.json", '"start": 1,', '"start": null,', "fast tokenizer"),
        ("row.txt", "B-LOC O", "B-LOC", "5 tags, but document 'd' has 6 tokens"),
        ("row.txt", "B-LOC O", "B-LOC O\nO O", "line 2: more tags"),
    ],
)
def test_a_fault_is_named(write, name, old, new, message):
    assert old in content_of(name)
    with pytest.raises(SpanrefError, match=message):
        score(GOLD, write(name, content_of(name).replace(old, new)))


def test_xml_whose_spans_stand_apart_is_no_corpus_without_spans(write):
    path = write("a.xml", '<r><TEXT>Orla left.</TEXT><TAGS><NAME start="0" end="4"/></TAGS></r>')
    with pytest.raises(SpanrefError, match="no element in a text marks a mention"):
        read_corpus(path)


def test_inline_elements_nest_and_sentences_are_documents(write):
    body = '<s id="a">At <ORG><LOC>Brindle</LOC> Club</ORG>.</s><s id="b"><PER>Orla</PER></s>'
    corpus = read_corpus(write("a.xml", f"<corpus>{body}</corpus>"))
    assert [(d.id, d.text) for d in corpus] == [("a", "At Brindle Club."), ("b", "Orla")]
    assert {*mentions(corpus)} == {("Brindle", "LOC"), ("Brindle Club", "ORG"), ("Orla", "PER")}


def test_a_doc_bin_gives_its_entities_or_the_group_that_is_chosen(tmp_path):
    path = tmp_path / "a.spacy"
    path.write_bytes(doc_bin())
    assert mentions(read_corpus(path)) == FOUND
    assert score(GOLD, path).f1 == 1
    path.write_bytes(doc_bin({"sc": "FIRST"}))
    with pytest.raises(SpanrefError, match="under ents, sc"):
        read_corpus(path)
    assert mentions(read_corpus(path, layout=Layout({"spans": "sc"}))) == [("Orla", "FIRST")]
    for length in range(0, len(content := doc_bin()), 37):
        path.write_bytes(content[:length])
        with pytest.raises(SpanrefError, match="could not be read as a DocBin"):
            read_corpus(path)


def test_a_layer_of_a_projects_own_is_read_with_its_type_system(tmp_path):
    import cassis

    types = cassis.TypeSystem()
    layer = types.create_type("webanno.custom.Entity")
    types.create_feature(layer, "kind", "uima.cas.String")
    for name in ("a", "b"):
        cas = cassis.Cas(types, sofa_string=TEXT)
        cas.add_all(layer(begin=start, end=end, kind=label) for start, end, label in SPANS)
        cas.to_xmi(tmp_path / f"{name}.xmi")
    types.to_xml(tmp_path / "TypeSystem.xml")
    corpus = read_corpus(tmp_path)
    assert ([d.id for d in corpus], mentions(corpus)) == (["a", "b"], FOUND * 2)


@pytest.mark.parametrize(("name", "extra"), [("bioc.xml", "bioc"), ("d.xmi", "uima")])
def test_a_missing_library_is_named_by_its_extra(write, monkeypatch, name, extra):
    monkeypatch.setattr("spanref.corpora.parsing.extras.find_spec", lambda name: None)
    with pytest.raises(SpanrefError, match=f"its {extra} extra"):
        read_corpus(write(name, content_of(name)))


TWO = "Orla B-PER\nleft O\n\nRain O\n"


def test_a_folder_is_one_corpus(write, tmp_path, caplog):
    for name, content in {"a.conll": TWO, "in/b.conll": "Oslo B-LOC\n", "notes.md": "Hm."}.items():
        write(f"c/{name}", content)
    folder = tmp_path / "c"
    corpus = read_corpus(folder)
    assert [document.id for document in corpus] == ["a-1", "a-2", "in/b"]
    assert "notes.md" in caplog.text
    assert read_corpus(folder, layout=Layout(form="conll")) == corpus
    assert [d.id for d in read_corpus(folder, layout=Layout(by_document=True))] == ["a", "in/b"]
    assert score(corpus, folder).f1 == score(corpus, write("p", f"{TWO}\nOslo B-LOC")).f1 == 1
    write("c/c.conll", "Some prose.")
    with pytest.raises(SpanrefError, match=r"c\.conll: no form recognises it"):
        read_corpus(folder)


def test_a_folder_never_joins_its_training_and_test_sets(write, tmp_path):
    write("c/train.txt", TWO)
    write("c/test.txt", "Oslo B-LOC\n")
    with pytest.raises(SpanrefError, match=r"several splits \(test, train\)"):
        read_corpus(tmp_path / "c")
    assert mentions(read_corpus(tmp_path / "c", layout=Layout(split="test"))) == [("Oslo", "LOC")]


def test_a_column_that_a_row_has_lost_is_not_taken_for_ragged_tags(write):
    with pytest.raises(SpanrefError, match="line 2: 2 columns"):
        read_corpus(write("a", "Orla B-PER B-LOC\nleft O\nus O O\n"), layout=Layout(tag_column=2))


@pytest.mark.parametrize(
    ("sentences", "texts"),
    [
        (["แมว|ไป| |COVID|19"], ["แมวไป COVID19"]),
        (["東京|へ|New|York|から|来た|。"], ["東京へNew Yorkから来た。"]),
        (["我们|去|北京", "We|left|,|too"], ["我们去北京", "We left , too"]),
        (["It|means|東京|here"], ["It means 東京 here"]),
        (["서울에|갔다|어제"], ["서울에 갔다 어제"]),
    ],
)
def test_words_are_spaced_as_their_script_is(write, sentences, texts):
    content = "\n".join("".join(f"{w}\tB-X\n" for w in words.split("|")) for words in sentences)
    assert [document.text for document in read_corpus(write("a.conll", content))] == texts


GOLD_ROWS = [f"d,{label},{start},{end}" for start, end, label in SPANS]
BESIDE = {"id": "d", "text": TEXT, "spans": [span._asdict() for span in GOLD[0].spans]}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", [BESIDE | {"model_output": [SPANS[0]]}], "spans=model_output"),
        ("a.jsonl", [BESIDE | {"mine": [SPANS[0]]}], "equals the gold"),
        ("a.jsonl", [BESIDE | {"run": {"found": [SPANS[0]]}}], "spans=run.found"),
        (
            "a.csv",
            "\n".join(["id,label,start,end,llm_label", *(f"{row},PER" for row in GOLD_ROWS)]),
            "label=llm_label",
        ),
        (
            "a.csv",
            "\n".join(["id,pred_label,start,end,pred_end", *(f"{row},5" for row in GOLD_ROWS)]),
            "end=pred_end",
        ),
    ],
)
def test_a_reference_beside_predictions_is_never_scored(write, name, content, message):
    with pytest.raises(SpanrefError, match=message):
        score(GOLD, write(name, content))


def test_offsets_that_one_cause_would_mend_are_refused_unless_trusted(write):
    path = write(
        "a.jsonl", [{"text": f"Orla left {n}.", "spans": [[0, 3, "PER"]]} for n in range(10)]
    )
    with pytest.raises(SpanrefError, match=r"end were inclusive.*--trust-offsets"):
        read_corpus(path)
    assert {*mentions(read_corpus(path, layout=Layout(trust_offsets=True)))} == {("Orl", "PER")}


def test_tokens_in_a_sheet_may_have_a_title_blank_rows_and_any_order(write):
    content = 'Export,,\nTag,Word,Sentence #\nB-X,Orla,1\n,,\nO,",",\nO,Rain,2\n'
    assert [document.text for document in read_corpus(write("a.csv", content))] == [
        "Orla ,",
        "Rain",
    ]
