import random

import pytest
from spanref.corpora import Document, Span, SpanrefError, read_builtin, read_corpus
from spanref.corpora.splits import split_corpus
from spanref.corpora.windows import windows
from spanref.harness import audit, roundtrip, score

HEADER = "filename\tlabel\tstart_span\tend_span\ttext\n"


@pytest.fixture
def brat(write):
    def brat(text, annotations, **options):
        write("brat/d.txt", text)
        [document] = read_corpus(write("brat/d.ann", annotations).parent, **options)
        return [tuple(span[:2]) for span in document.spans]

    return brat


@pytest.mark.parametrize(
    ("text", "annotations", "expected"),
    [
        ("Sin tos.\r\nCon asma.", "T1\tE 14 18\tasma\r\n", [(14, 18)]),
        ("asma", "\ufeffT1\tE 0 4\tasma", [(0, 4)]),
        ("\ufeffasma", "T1\tE 1 5\tasma", [(1, 5)]),
        ("fallo\nrenal", "T1\tE 0 5;6 11\tfallo renal", [(0, 11)]),
        ("a\u2028b", "T1\tE 0 3\ta\u2028b", [(0, 3)]),
        (
            "asma",
            "R1\tX A:T1\nA1\tNeg T1\n#1\tNotes T1\tx\nE1\tX:T1\n*\tEq T1\nT1\tE 0 4\tasma",
            [(0, 4)],
        ),
        ("asma", "", []),
        ("asma ya", "T1\tE 0 4\tasma  ", [(0, 4)]),
    ],
)
def test_brat(brat, text, annotations, expected):
    assert brat(text, annotations) == expected


@pytest.mark.parametrize(
    ("policy", "expected"), [("cover", [(0, 23)]), ("fragments", [(0, 8), (16, 23)]), ("drop", [])]
)
def test_discontinuous_spans_follow_a_policy_and_are_counted(brat, caplog, policy, expected):
    line = "T1\tS 0 8;16 23\tdolor de rodilla"
    assert brat("dolor de codo y rodilla", line, discontinuous=policy) == expected
    assert f"1 discontinuous spans; under the policy '{policy}'" in caplog.text


@pytest.mark.parametrize(
    ("text", "annotation", "message"),
    [
        ("Asma. Con edema", "9 14\tedema", r"d.ann, line 1: document 'd'.*' edem'.*'edema'"),
        ("Sin tos.\r\nCon asma.", "13 17\tasma", "line ends were LF"),
        ("🤒 con gripe", "7 12\tgripe", "UTF-16"),
        ("é y tos.", "5 8\ttos", "UTF-8 bytes"),
        ("\ufeffasma", "0 4\tasma", "byte-order mark"),
        ("asma", "0 3\tasma", "inclusive"),
        ("asma ya", "0 5\tasma", "select 'asma '"),
        ("asma", "2 2\t", "not a span"),
        ("a b c", "0 1;4 5\ta x", "select 'c', but the file records 'x'"),
        ("asma", "0\tasma", "line 1: expected"),
    ],
)
def test_a_wrong_offset_names_its_place_and_cause(brat, text, annotation, message):
    with pytest.raises(SpanrefError, match=message):
        brat(text, f"T1\tE {annotation}")


@pytest.mark.parametrize(
    "rows",
    [
        '007\tS\t0\t2\tNA\n007\tS\t3\t6\t"en\n007\tS\t7\t9\tx"\n007\tS\t10\t13\t"y"\n',
        '007\tS\t0.0\t2.0\tNA\r\n\r\n007\tS\t3\t6\t"""en"\r\n007\tS\t7\t9\t"x"""\r\n007\tS\t10\t13\t"""y"""',
    ],
    ids=["literal", "quoted"],
)
def test_table_cells_stay_text(write, rows):
    texts = write("txt/007.txt", 'NA "en x" "y"').parent
    write("txt/bare.txt", "Nada.")
    first, bare = read_corpus(write("gold.tsv", "\ufeff" + HEADER + rows), texts)
    assert (first.id, [s[:2] for s in first.spans]) == ("007", [(0, 2), (3, 6), (7, 9), (10, 13)])
    assert bare.spans == ()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.jsonl", '{"id":"a","text":"x","spans":[]}\n' * 2, "line 2: document 'a' appears twice"),
        ("c.jsonl", '{"id":"a","text":"x","marks":[]}', "line 1: 'spans' is missing"),
        ("c.jsonl", '{"id":"a","text":"x","spans":[{"start":"0"}]}', "'start' must be a whole"),
        (
            "c.jsonl",
            '{"id":"a","text":"x","spans":[{"start":0,"end":2,"label":"S"}]}',
            "not a span",
        ),
        ("c.jsonl", "\n{", "line 2: expected one JSON object"),
        ("c.jsonl", "", "no documents"),
        ("c.jsonl", '{"id":"a","text":"x\\ud83e","spans":[]}', "half a surrogate pair at 1"),
        ("c.tsv", HEADER + "a\tS\t0\t1\tx", "no text for a .*--texts"),
        ("c.tsv", HEADER + "a\tS\tcero\t1\tx", "line 2: the start offset 'cero'"),
        ("c.tsv", "a,b\n", "line 1: expected a header with"),
        ("c.docx", "", "expected a .jsonl file"),
    ],
)
def test_bad_corpus(write, name, content, message):
    with pytest.raises(SpanrefError, match=message):
        read_corpus(write(name, content))


@pytest.mark.parametrize(
    ("text", "suspect"),
    [("Niño óseo", False), ("Nin\u0303o o\u0301seo", True), (" Niño óseo", True)],
)
def test_offsets_with_no_mention_to_check_are_flagged_when_they_look_shifted(
    write, caplog, text, suspect
):
    read_corpus(
        write(
            "c.jsonl", [{"id": "d", "text": text, "spans": [{"start": 5, "end": 9, "label": "S"}]}]
        )
    )
    assert ("may be shifted: " in caplog.text and "line 1 (5-9)" in caplog.text) == suspect


def test_predictions_are_checked_against_the_corpus(write, caplog):
    corpus = [Document("d", "con tos", (Span(4, 7, "S"),))]
    with pytest.raises(SpanrefError, match="select 'con', but the file records 'tos'"):
        score(corpus, write("p.tsv", HEADER + "d\tS\t0\t3\ttos"))
    background = write("p.tsv", HEADER + "d\tS\t4\t7\ttos\nother\tS\t0\t1\tx")
    with pytest.raises(SpanrefError, match="not in the corpus: other"):
        score(corpus, background)
    assert score(corpus, background, protocol="official").f1 == 1
    assert "other. They are ignored" in caplog.text
    with pytest.raises(SpanrefError, match="not in the corpus: other"):
        score(corpus, write("p.tsv", HEADER + "other\tS\t0\t1\tx"), protocol="official")


def test_splits_and_examples_follow_the_protocol(write):
    corpus = [Document(f"d{n:02}", "x", (Span(0, 1, "S"),) * (n % 2)) for n in range(20)]
    ids = [document.id for document in corpus]
    random.Random(13).shuffle(ids)
    splits = split_corpus(corpus[::-1], 3, 4)
    assert [d.id for name in ("development", "confirmation", "train") for d in splits[name]] == ids
    listed = split_corpus(corpus, 3, write("ids.txt", f"{ids[0]}\r\n\r\n"))
    assert [d.id for d in listed["confirmation"] + listed["development"]] == ids[:4]


@pytest.mark.parametrize(
    ("text", "size", "expected"),
    [
        ("Uno. Dos. Tres y más.\n", 12, ["Uno. Dos.", "Tres y más."]),
        ("Sí. Con E. coli hoy.", 17, ["Sí.", "Con E. coli hoy."]),
        ("una frase muy larga", 10, ["una frase", "muy larga"]),
        ("今天头痛。很重", 6, ["今天头痛。", "很重"]),
    ],
)
def test_windows_end_at_sentences(text, size, expected):
    assert [text[start:end] for start, end in windows(text, size)] == expected


def test_audit():
    spans = [(0, 5), (1, 2), (10, 13), (12, 15), (15, 16), (15, 16)]
    corpus = [Document("a", "x" * 20, tuple(Span(*s, "S") for s in spans)), Document("b", "y")]
    found = audit(corpus, against=[Document("c", "y\n")])
    assert (found.spans, found.overlapping, found.nested, found.crossing) == (5, 4, 2, 2)
    assert found.leaked_documents == 1


def test_the_synthetic_corpus_has_what_the_demo_promises():
    train, test = (read_builtin("synthetic-es", part) for part in ("train", "test"))
    seen, asked = (
        {d.text[s.start : s.end] for d in part for s in d.spans} for part in (train, test)
    )
    assert asked - seen and asked & seen
    found = audit(test, against=train)
    assert found.nested and found.leaked_documents == 0
    assert any(len({d.text[s.start : s.end] for s in d.spans}) < len(d.spans) for d in test)
    assert roundtrip(test, "tsv").routes["wrong_occurrence"]
