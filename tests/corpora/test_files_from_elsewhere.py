"""The files in cases/from-elsewhere: other programs' corpora, predictions and answers."""

import shutil

import pandas as pd
import pytest
from support.corpora import FROM_ELSEWHERE


@pytest.fixture
def in_case(tmp_path, monkeypatch, cli):
    def in_case(number, command):
        [case] = FROM_ELSEWHERE.glob(f"{number}-*")
        monkeypatch.chdir(shutil.copytree(case, tmp_path / number))
        return cli(*command.split())

    return in_case


LENIENT = "evaluate gold.jsonl answers.jsonl --grounder ordered+lenient --format"


@pytest.mark.parametrize(
    ("case", "command", "f1"),
    [
        ("01", "score gold.jsonl results.jsonl --predicted-field spans=llm_entities", 4 / 7),
        ("03", "evaluate thai.conll answers.jsonl --format tsv", 1),
        ("04", "evaluate gold.jsonl answers.jsonl --format html", 1),
        ("05a", "evaluate gold.jsonl answers.jsonl --format mjson", 4 / 7),
        ("07a", "evaluate gold.jsonl answers.jsonl --format mjson", 1),
        ("07c", "evaluate gold.jsonl answers.jsonl --format mjson", 1),
        ("09a", f"{LENIENT} tsv", 1),
        ("09b", f"{LENIENT} lines", 1),
        ("10a", "score gold.jsonl pipeline.json", 1),
        ("10c", "score gold.conll predictions.txt", 1),
    ],
)
def test_it_is_scored(in_case, case, command, f1):
    assert in_case(case, f"{command} --json").json()["f1"] == pytest.approx(f1)


@pytest.mark.parametrize(
    ("case", "f1", "failed"), [("05a", 4 / 7, 1), ("05c", 4 / 7, 1), ("06", 1, 0), ("08", 1, 0)]
)
def test_a_study_imports_it(in_case, bare_reports, case, f1, failed):
    assert in_case(case, "run study.yaml --out out").code == 0
    [row] = pd.read_csv("out/results.csv").itertuples()
    assert (row.f1, row.queries_failed) == (pytest.approx(f1), failed)


@pytest.mark.parametrize(
    ("case", "arguments", "documents", "spans"),
    [
        ("11a", "nested.txt", 2, 3),
        ("11b", "linked.tsv", 2, 2),
        ("12", "brat --trust-offsets", 2, 3),
        ("13a", "corpus.xml", 1, 1),
        ("13c", "corpus.jsonl", 1, 1),
        ("13d", "corpus.xml", 1, 2),
        ("15a", "corpus.json --field text=full_text", 1, 2),
        ("15b", "corpus.json", 1, 1),
        ("16a", "tokens.csv", 2, 2),
        ("16b", "spans.tsv --texts texts", 1, 2),
        ("16b", "spans.tsv --texts texts --discontinuous fragments", 1, 3),
        ("16c", "mrc.json", 1, 2),
        ("16d", "a.gold_conll", 1, 2),
        ("17", "corpus.txt", 1, 1),
    ],
)
def test_it_is_read(in_case, case, arguments, documents, spans):
    found = in_case(case, f"audit {arguments} --json").json()
    assert (found["documents"], found["spans"]) == (documents, spans)


@pytest.mark.parametrize(
    ("case", "command", "words"),
    [
        ("01", "score gold.jsonl results.jsonl", ["--predicted-field spans=llm_entities"]),
        ("10d", "score gold.conll predictions.conll", ["line 3", "'left'", "maximum length"]),
        ("12", "audit brat", ["2 of 3", "--trust-offsets"]),
        ("15a", "audit corpus.json", ["--field text=full_text"]),
    ],
)
def test_its_refusal_names_the_remedy(in_case, case, command, words):
    refusal = in_case(case, command)
    assert refusal.code
    assert [word for word in words if word not in refusal.err] == []


def test_html_that_is_read_as_tags_points_to_its_format(in_case):
    assert "the format html" in in_case("04", "evaluate gold.jsonl answers.jsonl --format tags").out
