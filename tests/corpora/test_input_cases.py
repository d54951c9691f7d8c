"""The ordinary files in cases/inputs, each through the command line."""

import pytest
from spanref.corpora import read_corpus
from spanref.corpora.text.sentences import sentences_of
from support.corpora import BOTH, CASES, mentions

CLUB = ("Brindle Rowing Club", "ORG")


@pytest.fixture
def converted(cli, tmp_path):
    def converted(name, *options):
        done = cli("convert", CASES / name, tmp_path / "out.jsonl", *options)
        assert done.code == 0, done.err
        warnings = [line for line in done.err.splitlines() if line.startswith("warning")]
        return read_corpus(tmp_path / "out.jsonl"), "\n".join(warnings)

    return converted


@pytest.mark.parametrize(
    ("name", "documents", "expected"),
    [
        ("03-token-numbers/dashed.tsv", 1, BOTH),
        ("03-token-numbers/two-numbers.tsv", 1, BOTH),
        ("09-doccano/in.jsonl", 1, BOTH),
        ("11-stacked-tags/in.conll", 1, [CLUB, ("Brindle", "LOC")]),
        ("15-prodigy-no-spans/in.jsonl", 2, BOTH),
        ("16a-bmes/in.bmes", 1, [CLUB, ("Orla", "PER")]),
        ("16b-bare-labels/in.conll", 1, BOTH),
        ("16c-tag-first/in.bio", 1, BOTH),
        ("19-gliner/in.json", 1, BOTH),
        ("20b-conllu/in.conllu", 1, BOTH),
        ("20c-spacy-pairs/in.json", 1, BOTH),
        ("20d-spacy-doc/in.jsonl", 1, BOTH),
        ("20e-w2ner/in.json", 1, BOTH),
        ("20f-cluener/in.json", 2, [("岚小舟", "name"), ("雾桥镇", "address")]),
        ("20g-webanno/in.tsv", 1, BOTH),
        ("23-sentence-rows/in.jsonlines", 2, BOTH),
    ],
)
def test_a_file_is_read_quietly(converted, name, documents, expected):
    corpus, warnings = converted(name)
    assert (len(corpus), mentions(corpus), warnings) == (documents, expected, "")


@pytest.mark.parametrize(
    ("name", "warning"),
    [
        (
            "04-prodigy-answers/in.jsonl",
            "left out 2 rows answered reject or ignore: line 2, line 3",
        ),
        ("18-blank-token/spaces.conll", "left out 1 token with no character"),
        ("18-blank-token/tabs.conll", "left out 1 token with no character"),
    ],
)
def test_what_is_left_out_is_counted(converted, name, warning):
    corpus, warnings = converted(name)
    assert (len(corpus), mentions(corpus)) == (1, BOTH)
    assert warning in warnings


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("crlf", "LF, not CRLF"),
        ("inclusive", "the end were inclusive"),
        ("shifted", "shifted by -2"),
        ("utf16", "set --offsets to utf-16"),
    ],
)
def test_offsets_that_cut_words_get_their_cause(converted, name, cause):
    assert cause in converted(f"05-offsets/{name}.jsonl")[1]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("06-characters/zh.conll", "岚小舟去雾桥镇。", [("岚小舟", "PER"), ("雾桥镇", "LOC")]),
        (
            "06-characters/ko.tsv",
            "한별솔은 달샘 마을에 갔다.",
            [("한별솔", "PS"), ("달샘 마을", "LC")],
        ),
        ("07-own-text/in.jsonl", "Orla Venn (ex-mayor) left Brindle.", BOTH),
        (
            "20a-pubtator/in.txt",
            "Velloxin in marsh fever. Marsh fever eased within a week.",
            [("Velloxin", "Chemical"), ("marsh fever", "Disease"), ("Marsh fever", "Disease")],
        ),
    ],
)
def test_the_text_is_as_it_was_written(converted, name, text, expected):
    [document], warnings = converted(name)
    assert (document.text, mentions([document]), warnings) == (text, expected, "")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("08-upload-path/in.json", "is a path or URL"),
        ("10-hashtag/in.conll", "line 4: 2 columns, but most lines have 3"),
        ("22-two-layers/in.tsv", "columns 3, 4 all hold tags"),
    ],
)
def test_a_file_is_refused(cli, name, message):
    done = cli("audit", CASES / name)
    assert done.code == 1 and message in done.err


@pytest.mark.parametrize(
    ("name", "column", "expected"),
    [
        ("17-hipe/in.tsv", 2, [("Orla Venn", "pers"), ("Brindle", "loc")]),
        ("22-two-layers/in.tsv", 3, [CLUB]),
        ("22-two-layers/in.tsv", 4, [("Brindle", "LOC")]),
    ],
)
def test_a_chosen_column_is_read(converted, name, column, expected):
    corpus, warnings = converted(name, "--tag-column", column)
    assert (mentions(corpus), warnings) == (expected, "")


@pytest.mark.parametrize("option", ["--predicted-column", "--tag-column"])
def test_a_missing_column_is_refused(cli, option):
    path = CASES / "01-missing-column/in.conll"
    done = cli("score", path, path, option, 3)
    assert done.code == 1 and "it has no column 3" in done.err


@pytest.mark.parametrize(
    ("name", "options", "counts", "warning"),
    [
        ("02-dygie", "", [1, 1, 2], ""),
        ("13a-utf16-predictions", "--offsets utf-16 --predicted-offsets utf-16", [2, 0, 0], ""),
        ("13b-langextract", "", [2, 0, 0], "left out 1 extraction without offsets"),
    ],
)
def test_predictions_are_scored(cli, name, options, counts, warning):
    files = CASES / name / "gold.jsonl", CASES / name / "pred.jsonl"
    done = cli("score", *files, *options.split(), "--json")
    assert [done.json()[key] for key in ("tp", "fp", "fn")] == counts
    assert warning in done.err and bool(done.err) == bool(warning)


def test_doubtful_offsets_in_predictions_name_their_own_option(cli):
    folder = CASES / "13a-utf16-predictions"
    done = cli("score", folder / "gold.jsonl", folder / "pred.jsonl", "--offsets", "utf-16")
    assert "Set --predicted-offsets to utf-16" in done.err


def test_an_export_keeps_a_span_across_a_full_stop_that_taggers_cut_at(cli, tmp_path):
    path = CASES / "21-conll-export/in.jsonl"
    assert "warning" not in cli("convert", path, tmp_path / "out.conll").err
    assert mentions(read_corpus(tmp_path / "out.conll")) == [BOTH[0], ("St . Brindle", "LOC")]
    assert len(sentences_of(read_corpus(path)[0])) == 2


@pytest.mark.parametrize("suffix", [".jsonl", ".ndjson", ".txt"])
def test_rows_of_sentences_under_any_name(write, suffix):
    content = (CASES / "23-sentence-rows/in.jsonlines").read_text("utf-8")
    corpus = read_corpus(write(f"in{suffix}", content))
    assert ([document.id for document in corpus], mentions(corpus)) == (["n1-0", "n1-1"], BOTH)
