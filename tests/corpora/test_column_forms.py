"""Files with a token or a mention a line, as corpora and tools really write them."""

import pytest
from spanref.corpora import Document, Layout, Span, SpanrefError, read_corpus
from spanref.harness import audit, score
from support.corpora import BOTH, TEXT, mentions

WORDS = ["Orla", "Venn", "left", "Brindle", "."]
TAGS = "B-PER I-PER O B-LOC O"


def columns(template, tags=TAGS, words=WORDS):
    rows = enumerate(zip(words, tags.split(), strict=True), 1)
    return "".join(template.format(n=n, word=word, tag=tag) + "\n" for n, (word, tag) in rows)


@pytest.fixture
def read(write):
    return lambda content, **layout: read_corpus(write("a.tsv", content), layout=Layout(**layout))


@pytest.mark.parametrize(
    "content",
    [
        columns("doc7\t1\t{n}\t{word}\tNN\t{tag}"),
        columns("bc/news/00/a_0001 0 {n} {word} NN {tag}"),
        columns("s1_w{n}\t{word}\t{tag}"),
        columns("1-{n}\t{n}0-{n}4\t{word}\t{tag}"),
        columns("{word}\t{n}0\t{n}4\t{tag}"),
        columns("{n}\t{tag}\t{word}"),
        columns("{tag} {word} NN"),
        columns("{word} B {tag}"),
        columns("{n}\t{word}\t_\t_\t_\t_\t0\t_\t_\t{tag}|Lang=en"),
        "id\tpos\tword\tlabel\n" + columns("{n}\tN{word}\t{word}\t{tag}"),
        "tag\ttoken\n" + columns("{tag}\t{word}"),
        "#id=1\n#text=Orla Venn left Brindle .\n" + columns("1-{n}\t{word}\t{tag}"),
        "#begin document\n" + columns("{word} {tag}") + "#end document\n",
        "# id 5f1\tdomain=en\n" + columns("{word} _ _ {tag}"),
        "# a note\n# comment\n" + columns("{word} {tag}", "PER PER O LOC O"),
        "Token\tTag\n" + columns("{word}\t{tag}", "PER PER O LOC O"),
        columns("{word} NN B-NP {tag}", "PER PER O LOC O"),
        columns("{tag}\t{word}", "PER PER O LOC O"),
        columns("{word}\t{tag}", "B_PER I_PER O B_LOC O"),
        columns("{word}\t{tag}", "b-PER i-PER o b-LOC o"),
        columns("{n}\t{word}\t{tag}", "PER_B PER_I - LOC_B -"),
        columns("{word}\t{tag}", "B-PER I-PER _ B-LOC _"),
        columns("{word}\t{tag}", "B-PER E-PER O W-LOC O"),
        columns("{word}\t{tag}", "B-PER|O I-PER|O O|O O|B-LOC O|O"),
        columns("{n}\t{word}\t_\t_\t_\t_\t0\t_\t_\t{tag}"),
    ],
)
def test_layouts_of_columns_give_one_document(read, caplog, content):
    [document] = read(content)
    assert (document.text, mentions([document]), caplog.text) == (" ".join(WORDS), BOTH, "")


def test_tags_with_no_label_are_not_labels(read):
    found = mentions(read(columns("{word}\t{tag}", "B I O B O")))
    assert found == [("Orla Venn", "ENTITY"), ("Brindle", "ENTITY")]


def test_a_hashtag_may_have_a_bare_label_of_its_own(read):
    assert mentions(read("#Brindle LOC\nwon O\n")) == [("#Brindle", "LOC")]


@pytest.mark.parametrize("opening", ["@\t", "@-{n}\t", "d1\t@\t{n}\t"])
def test_a_column_can_mark_sentences_where_no_blank_line_does(read, opening):
    first, second = (columns(opening.replace("@", name) + "{word}\t{tag}") for name in "12")
    assert read(first + second) == read(f"{first}\n{second}")
    assert [mentions([document]) for document in read(first + second)] == [BOTH, BOTH]


def test_a_sentence_may_be_named_on_its_first_row_only(read):
    rows = columns("\t{word}\t{tag}")
    corpus = read(f"Sentence: 1{rows}Sentence: 2{rows}")
    assert [mentions([document]) for document in corpus] == [BOTH, BOTH]


def test_tags_before_the_token_are_not_tokens(read):
    assert mentions(read(columns("{tag} {tag} {word}"), tag_column=2)) == BOTH


def test_quotes_are_removed_only_where_a_spreadsheet_added_them(read):
    assert read('""""\tO\n"5""x"\tB-X\n')[0].text == '" 5"x'
    assert read('""""\tO\n"\tB-X\n')[0].text == '"""" "'


def test_the_column_of_tokens_can_be_named(read):
    assert mentions(read(columns("x{word} {word} {tag}"), fields={"tokens": "2"})) == BOTH


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("B-A|B-B I-A|I-B I-B O O", {("Orla Venn", "A"), ("Orla Venn left", "B")}),
        ("B-A B-B|I-A I-A O O", {("Orla Venn left", "A"), ("Venn", "B")}),
        ("B-A|U-A L-A O O O", {("Orla Venn", "A"), ("Orla", "A")}),
        ("B-A|B I-A|B O O O", {("Orla Venn", "A|B")}),
    ],
)
def test_stacked_tags_stay_with_their_spans(read, caplog, tags, expected):
    assert (set(mentions(read(columns("{word}\t{tag}", tags)))), caplog.text) == (expected, "")


@pytest.mark.parametrize(
    ("content", "layout", "message"),
    [
        ("#Orla B-PER\nleft V O\nus P O\n", {}, "line 1: 2 columns"),
        ("Orla N B-PER\n#left V\nus P O\n", {}, "line 2: 2 columns"),
        ("#Orla N\nleft N O\nus P B-PER\n", {}, "line 1: 2 columns"),
        (columns("\t{tag}"), {}, "every token in the file is blank"),
        ("Orla N B-PER\n# O\nus P O\n", {}, "line 2: 2 columns"),
        ("Orla\tB-PER\n#left\nus\tO\n", {}, "line 2: 1 columns"),
        ("#Orla\tB_PER\nleft\tO\nus\tB-PER\n", {}, "line 1: expected a tag"),
        (columns("{word} {tag}", "B-PER PER O B-LOC O"), {}, "line 2: expected a tag"),
        (columns("{word} {tag}", "B-PER I-PER - B-LOC O"), {}, "line 3: expected a tag"),
        (columns("{word} NN {tag}"), {"tag_column": 2}, "column 2 holds no tags"),
        (columns("{word} {tag}", "NNP NNP VBD NNP PUNCT"), {}, "no form recognises it"),
        ("a\tB-X\t-\nb\tO\t-\nc\tO\tB-Y\n", {}, "columns 2, 3 all hold tags"),
    ],
)
def test_no_row_or_column_vanishes(read, content, layout, message):
    with pytest.raises(SpanrefError, match=message):
        read(content, **layout)


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("岚 舟 买 New Phone 了 吗", "岚舟买New Phone了吗"),
        ("岚 舟 买 C P 了 吗", "岚舟买CP了吗"),
        ("岚0 舟1 买0 雾0 桥1 了0 吗0", "岚舟买雾桥了吗"),
        ("岚舟 先生 买 雾桥 了 吗 。", "岚舟先生买雾桥了吗。"),
    ],
)
def test_chinese_gets_no_spaces(read, words, text):
    [document] = read(columns("{word} {tag}", "B-P I-P O O O O O", words.split()))
    assert document.text == text


def test_tagged_predictions_fit_a_text_that_is_spaced_otherwise(write):
    gold = [Document("d", TEXT, (Span(0, 9, "PER"), Span(15, 22, "LOC")))]
    assert score(gold, write("p.conll", columns("{word} {tag}"))).f1 == 1
    with pytest.raises(SpanrefError, match="the text of 'd' differs"):
        score(gold, write("p.conll", columns("{word}s {tag}")))


def conllu(*rows):
    return "".join("{}\t{}\t_\t_\t_\t_\t_\t_\t_\t{}\n".format(*row.split()) for row in rows) + "\n"


def test_conllu_has_words_inside_tokens(read, caplog):
    first = conllu("1 Vino _", "2-3 del _", "2 de _", "3 el NE=B-LOC", "3.1 x _", "4 Soto NE=I-LOC")
    second = conllu("1-2 Orla's SpaceAfter=No", "1 Orla NE=B-PER", "2 's NE=O", "3 ! _")
    content = f"# newdoc id = a\n# text = Vino  del Soto\n{first}{second}"
    assert [document.text for document in read(content)] == ["Vino  del Soto", "Orla's!"]
    [whole] = read(content, by_document=True)
    assert (mentions([whole]), caplog.text) == ([("del Soto", "LOC"), ("Orla", "PER")], "")


def test_conllu_needs_one_layer_of_entities(read):
    with pytest.raises(SpanrefError, match="CoNLL-U with no entity tags"):
        read(conllu("1 Orla Entity=(person)", "2 left _"))
    two = conllu("1 Orla A=B-PER|B=B-X")
    with pytest.raises(SpanrefError, match="--field tags=KEY"):
        read(two)
    assert mentions(read(two, fields={"tags": "B"})) == [("Orla", "X")]


def test_hipe_keeps_its_documents_and_spacing(read):
    content = (
        "TOKEN\tNE-COARSE-LIT\tNE-NESTED\tMISC\n# document_id = a\n"
        "St\tB-org\tB-loc\tNoSpaceAfter\n.\tI-org\tI-loc\tEndOfSentence\n# segment_iiif_link = _\n"
        "Ives\tI-org\tI-loc\tEndOfSentence\n#\tO\t_\t_\n\n# document_id = b\nYes\tO\tO\t_\n"
    )
    with pytest.raises(SpanrefError, match="columns 2, 3 all hold tags"):
        read(content)
    corpus = read(content, tag_column=3)
    assert [(document.id, document.text) for document in corpus] == [
        ("a", "St. Ives\n#"),
        ("b", "Yes"),
    ]
    assert mentions(corpus) == [("St. Ives", "loc")]


WEBANNO = r"""#FORMAT=WebAnno TSV 3.2
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue
#T_SP=webanno.custom.Thing|kind
#T_RL=webanno.custom.Link|label|BT_webanno.custom.Thing


#Text=🎉 ex-Brindle Club_1
1-1 0-2 🎉 SYM * _ _
1-2 3-13 ex-Brindle N _ _ _
1-2.1 6-13 Brindle _ ORG[1]|MY\_LOC[2] in 1-3[1_2]
1-3 14-20 Club\_1 N ORG[1] _ _

#Text=St.
2-1 21-24 St. N LOC[3] _ _

#Text=Ives
#Text=Tam Ty
3-1 25-29 Ives N LOC[3] _ _
3-2 30-33 Tam N PER _ _
3-3 34-36 Ty N PER _ _
"""
WEBANNO = "\n".join(
    line if line.startswith("#") else line.replace(" ", "\t") for line in WEBANNO.split("\n")
)


def test_webanno_has_layers_escapes_and_parts_of_tokens(read, caplog):
    corpus = read(WEBANNO)
    assert (len(corpus), len(read(WEBANNO, by_document=True))) == (2, 1)
    assert mentions(corpus) == [
        ("Brindle Club_1", "ORG"),
        ("Brindle", "MY_LOC"),
        ("St.\nIves", "LOC"),
        ("Tam", "PER"),
        ("Ty", "PER"),
    ]
    assert "left out 1 span with no label or no length: line 8" in caplog.text


def test_webanno_asks_which_of_two_layers(read):
    content = WEBANNO.replace("de.tudarmstadt.ukp.dkpro.core.api", "custom")
    with pytest.raises(SpanrefError, match=r"--field label=NAME, from POS\.PosValue, Thing\.kind"):
        read(content)
    assert read(content, fields={"label": "kind"}) == read(WEBANNO)


ARTICLE = (
    '7|t|Flu "A".\n7|a|Bad flu.\n7\t0\t7\tFlu "A"\tDisease\tD1\tFlu|A\n7\t13\t16\tflu\tDisease\n'
)


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (ARTICLE.replace("\n", "\r\n") + "7\tAssociation\tD1\t5468\tNovel\r\n", ""),
        (f"\n{ARTICLE}\n{ARTICLE}", "1 document repeated word for word: line 7 (document 7)"),
        (ARTICLE.replace("\tflu", "\tflu  "), "offsets were trusted: line 4 (document 7)"),
        (ARTICLE.replace('\tFlu "A"', "\tFlu  A "), "offsets were trusted: line 3"),
    ],
)
def test_pubtator(read, caplog, content, warning):
    assert mentions(read(content)) == [('Flu "A"', "Disease"), ("flu", "Disease")]
    assert warning in caplog.text and bool(caplog.text) == bool(warning)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ARTICLE + ARTICLE.replace("Disease", "Sign"), "line 5: document '7' appears twice"),
        (ARTICLE.replace("13\t16", "12\t15"), "select ' fl', but the file records 'flu'"),
        (ARTICLE.replace("7\t13", "8\t13"), "line 4: its id is not that of the title"),
        (ARTICLE.replace("\t13", "\tl3"), "line 4: expected"),
    ],
)
def test_a_doubtful_pubtator_file_is_refused(read, content, message):
    with pytest.raises(SpanrefError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("part", "documents", "spans", "warned_of"),
    [
        ("train", 592, 5134, ["10923035", "8528200"]),
        ("develop", 100, 787, []),
        ("test", 100, 960, []),
    ],
)
def test_ncbi_disease_loads_as_it_is(shared_data, caplog, part, documents, spans, warned_of):
    found = audit(shared_data / f"ncbi-disease/NCBI{part}set_corpus.txt")
    assert (found.documents, found.spans) == (documents, spans)
    assert all(name in line for name, line in zip(warned_of, caplog.messages, strict=True))
