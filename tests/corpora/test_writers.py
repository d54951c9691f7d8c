"""`convert` and `export`: what is written reads back, and what cannot be is counted."""

import csv
import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from spanref.corpora import Document, Span, SpanrefError, read_corpus
from spanref.corpora.predictions import read_predictions
from spanref.harness import convert, export, report, run, score
from support.paths import TESTS

STORED = TESTS / "stores/version-1"


@st.composite
def corpora(draw):
    pieces = st.sampled_from([*"a \t\n\r\"',;=-\\é🤒\u2028\ufeff", "\r\n", "NA"])
    text = "".join(draw(st.lists(pieces, min_size=1, max_size=12)))
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    spans = st.builds(lambda at, label: Span(*at, label), edges, st.sampled_from(["A", "-B", "NA"]))
    name = draw(st.sampled_from(["007", "=1+1", "'=a", "a.txt", "ñ b"]))
    return [Document(name, text, tuple(draw(st.lists(spans, max_size=4))))]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "brat", "a.csv", "a.tsv"])
@settings(max_examples=60)
@given(corpus=corpora())
def test_awkward_corpora_come_back(tmp_path_factory, name, corpus):
    out, [document] = tmp_path_factory.mktemp("out") / name, corpus
    assert convert(corpus, out) == {}
    assert read_predictions(out, corpus).spans == {document.id: list(document.spans)}
    if not name.endswith("sv"):
        assert read_corpus(out) == corpus


def test_a_spreadsheet_gets_no_formula_and_a_submission_no_apostrophe(tmp_path):
    corpus = [Document("@d", '=1+1 "x"', (Span(0, 8, "SINTOMA"), Span(0, 4, "ENFERMEDAD")))]
    convert(corpus, tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        assert [*csv.reader(file)][1] == ["'@d", "T1", "SINTOMA", "0", "8", '\'=1+1 "x"']
    assert convert(corpus, tmp_path / "a.tsv", to="symptemist") == {"with_another_label": 1}
    assert (tmp_path / "a.tsv").read_text().splitlines()[1:] == [
        '@d\tT1\tSINTOMA\t0\t8\t"=1+1 ""x"""'
    ]


def test_distemist_cannot_hold_a_line_break(tmp_path):
    corpus = [Document("d", '"a"\nb', (Span(0, 5, "ENFERMEDAD"),))]
    assert convert(corpus, tmp_path / "a.tsv", to="distemist") == {
        "with_a_line_break_as_a_space": 1
    }
    assert (tmp_path / "a.tsv").read_text().endswith('\t0\t5\t"a" b\n')
    assert score(corpus, tmp_path / "a.tsv").f1 == 1


@pytest.mark.parametrize(
    ("names", "label", "out", "message"),
    [
        (["../x"], "A", "brat", "cannot: '../x'"),
        (["a", "A"], "A", "brat", "cannot: 'a', 'A'"),
        (["a"], "A B", "brat", "Rename 'A B' first"),
        (["a"], "A", "a.xml", "or use --to"),
        (["a"], "A", ".", "it exists already"),
    ],
)
def test_a_refusal_writes_nothing(tmp_path, names, label, out, message):
    with pytest.raises(SpanrefError, match=message):
        convert([Document(name, "x", (Span(0, 1, label),)) for name in names], tmp_path / out)
    assert not [*tmp_path.iterdir()]


def test_an_export_scores_as_its_run_did(cli, tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "study")
    runs = report(folder).runs.query("format == 'ojson' and regime == 'fine-tuned'")
    [gold] = folder.glob("store/corpora/*/documents.jsonl")
    assert "choose by regime (fine-tuned, " in cli("export", folder, tmp_path / "a.tsv").err
    only = ["--only", "format=ojson", "--only", "regime=fine-tuned"]
    for name in ("a.tsv", "a.csv", "a.jsonl", "a.json", "brat"):
        assert (
            cli("export", folder, tmp_path / name, *only, "--only", "grounder=count-matched").code
            == 0
        )
        assert score(gold, tmp_path / name).f1 == runs.f1.max() > 0.5
    assert "predictions" in json.loads((tmp_path / "a.json").read_bytes())[0]
    cli("export", folder, tmp_path / "own.tsv", *only)
    assert score(gold, tmp_path / "own.tsv").f1 == runs.f1.min()


def test_offsets_hold_no_text_and_name_every_document(tmp_path):
    corpus = [Document("a", "secret", (Span(0, 6, "S"),)), Document("b", "secret")]
    convert(corpus, tmp_path / "a.tsv", to="offsets")
    lines = (tmp_path / "a.tsv").read_text().splitlines()
    assert lines == ["id\tstart\tend\tlabel", "a\t0\t6\tS", "b\t\t\t"]
    assert score(corpus, tmp_path / "a.tsv").f1 == 1


def test_a_taggers_export_lines_up_with_its_conll_gold(write, tmp_path):
    gold = write("a.conll", "".join(f"n{n}'a\tB-X\ny\tO\n\n" for n in range(12)))
    study = write("s.yaml", "tasks: {t: {train: a.conll, test: a.conll}}\nbaselines: gazetteer")
    found = run(study, out=tmp_path / "out")
    export(found.folder, tmp_path / "p.conll")
    assert 0.9 < score(gold, tmp_path / "p.conll").f1 == found.runs.f1[0] < 1
