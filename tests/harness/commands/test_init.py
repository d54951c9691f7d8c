import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator
from spanref.corpora import Document, Span, read_builtin
from spanref.harness import convert, init_study, plan, run, study_schema
from spanref.harness.catalogue import load_study

NOTES = read_builtin("synthetic-es", "train")[:12]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def baseline_runs(study="study.yaml"):
    return run(study, only={"system": "gazetteer"}).runs


def test_the_study_runs_as_written_and_fits_the_schema_beside_it(cli):
    convert(NOTES, "train")
    convert(NOTES[:3], "test.jsonl")
    Path("studies").mkdir()
    assert cli("init", "train", "test.jsonl", "--out", "studies/mine.yaml").code == 0
    text = Path("studies/mine.yaml").read_text("utf-8")
    schema = json.loads(Path("studies", re.search(r"\$schema=(.*)", text)[1]).read_bytes())
    Draft202012Validator(schema).validate(yaml.safe_load(text))
    assert list(baseline_runs("studies/mine.yaml").documents) == [3]


def test_what_it_comments_out_works_too():
    convert(NOTES, "train.jsonl")
    study = init_study("train.jsonl", "train.jsonl")
    before = len(plan(study, quick=True).adapters)
    keys = "window|restricted|sweep|select|  training"
    study.write_text(re.sub(rf"# (?=(?:{keys})[:.])", "", study.read_text("utf-8")), "utf-8")
    task = load_study(study).parts[0].tasks["corpus"]
    assert (task.window, task.restricted) == (1000, True)
    assert len(plan(study, quick=True).adapters) == 3 * before


def test_with_no_test_set_it_scores_development_data_and_a_long_text_gets_a_window():
    convert([*NOTES, Document("long", "Sin tos. " * 400)], "train.jsonl")
    assert load_study(init_study("train.jsonl")).parts[0].tasks["corpus"].window == 1000
    assert list(baseline_runs().split) == ["development"]


def test_reading_options_go_to_the_file_that_needs_them(cli, write):
    write("a.jsonl", [{"body": f"tos {n}", "label": [[0, 3, "OLD"]]} for n in range(12)])
    write("b.conll", "tos\tB-OLD\ny\tO\n")
    done = cli("init", "a.jsonl", "b.conll", "--field", "text=body", "--rename", "OLD=NEW")
    assert done.code == 0, done.err
    assert list(load_study("study.yaml").parts[0].tasks["corpus"].labels) == ["NEW"]
    assert list(baseline_runs().f1) == [1]


def test_names_stay_text():
    labels = ["NO", "null", "1", "a: b # c", "{{ 7 * 7 }}", '"é\u2028x', "*"]
    name = "a: b #1 [x].jsonl"
    spans = tuple(Span(n, n + 1, label) for n, label in enumerate(labels))
    convert([Document(str(n), "abcdefgh", spans) for n in range(2)], name)
    task = load_study(init_study(name)).parts[0].tasks["corpus"]
    assert (task.train.path.name, set(task.labels)) == (name, set(labels))


def test_it_overwrites_no_study_and_a_refusal_writes_nothing(cli, write):
    write("empty.jsonl", [{"id": n, "text": "x", "spans": []} for n in range(3)])
    assert "training needs two documents, and a span" in cli("init", "empty.jsonl").err
    assert "need a test set" in cli("init", "empty.jsonl", "--test-form", "conll").err
    assert [path.name for path in Path().iterdir()] == ["empty.jsonl"]
    convert(NOTES, "train.jsonl")
    mine = write("study.yaml", "mine")
    assert "exists already" in cli("init", "train.jsonl").err
    assert mine.read_text() == "mine"


def test_the_schema_is_a_command_too(cli):
    assert cli("schema").json() == study_schema()
