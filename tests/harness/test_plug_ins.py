"""The engine, the tagger and the way of choosing examples in examples/, through studies."""

import json
import subprocess
import sys

import pytest
import yaml
from spanref.corpora import SpanrefError
from spanref.corpora.jsonl import as_jsonl
from spanref.harness import plan, run
from support.chat_server import asked
from support.manual import block, example
from support.needs import needs_model
from support.notes import marked, notes
from support.studies import PROMPT, write_study

ENGINE, TAGGER, CHOOSER = map(example, ("stock", "endings", "shortest"))
STUDY_LINES = yaml.safe_load(block("plug-ins.md", "engine: stock"))

pytestmark = pytest.mark.usefixtures("own_registries")


@pytest.fixture
def tagged(write):
    def study(source=TAGGER, **keys):
        write("endings.py", source)
        write("train.jsonl", as_jsonl(notes(1, 10)))
        write("test.jsonl", as_jsonl(notes(2, 5)))
        tasks = {"t": {"train": "train.jsonl", "test": "test.jsonl"}}
        settings = {"plugins": "endings.py", "tasks": tasks, "baselines": "endings"}
        return write("study.yaml", yaml.safe_dump(settings | keys))

    return study


def test_all_three_run_in_a_worker_and_the_engine_agrees_with_ours(tiny_model, tmp_path, write):
    needs_model()
    on_device = TAGGER.replace("    letters:", "    needs_device = True\n    letters:")
    for name, source in (("stock", ENGINE), ("endings", on_device), ("shortest", CHOOSER)):
        write(f"{name}.py", source)
    prompt = PROMPT | STUDY_LINES["prompts"]["default"]
    grid = {"formats": "tsv", "regimes": ["fine-tuned", "two-shot"], "example_seeds": 13}
    keys = STUDY_LINES | grid | {"prompts": {"p": prompt}, "contrasts": []}
    study = write_study(tmp_path, tiny_model, **keys)

    stock = run(study, out=tmp_path, workers=1).runs
    assert list(stock.engine) == ["stock", "stock", "endings"]
    assert list(stock.f1) == [1, 0, 1]
    assert "examples chosen by shortest" in (tmp_path / "methods.txt").read_text("utf-8")
    ours = run(study, out=tmp_path, changes={"generation.engine": "transformers"}).runs
    assert list(ours.generations_sha256) == list(stock.generations_sha256)
    assert list(ours.run_key == stock.run_key) == [False, False, True]

    write("stock.py", ENGINE + "# Edited.\n")
    states = plan(study, out=tmp_path).states.values()
    assert list(states) == ["stored", *["to do; stored with other code"] * 2, "stored"]


def test_an_engine_that_leaves_a_prompt_out_fails_its_run(tiny_model, tmp_path, write):
    write("stock.py", ENGINE.replace("not in requests.answered", "> 0"))
    keys = {"plugins": "stock.py", "generation": {"engine": "stock"}, "contrasts": []}
    with pytest.raises(SpanrefError, match="did not answer each of its 8 prompts"):
        run(write_study(tmp_path, tiny_model, regimes="zero-shot", **keys), out=tmp_path)


@pytest.mark.slow
def test_a_tagger_takes_its_keys_and_is_reported_without_its_file(tagged, tmp_path):
    baselines = ["endings", {"name": "whole-word", "kind": "endings", "letters": 9}]
    found = run(tagged(baselines=baselines), out=tmp_path / "out")
    assert found.runs.f1[0] == 1 > found.runs.f1[1]
    (tmp_path / "endings.py").unlink()
    script = "import sys, spanref.harness as h; print(h.report(sys.argv[1]).runs.f1[0])"
    assert subprocess.check_output([sys.executable, "-c", script, found.folder]) == b"1.0\n"
    assert "the tagger endings (letters 9)" in (found.folder / "methods.txt").read_text("utf-8")


def test_an_edit_to_a_taggers_file_runs_it_again(tagged, tmp_path):
    run(tagged(), out=tmp_path)
    assert list(plan(tagged(), out=tmp_path).states.values()) == ["stored"]
    assert run(tagged(TAGGER.replace("= 4", "= 9")), out=tmp_path).runs.f1[0] < 1


def test_a_tagger_works_without_a_study(tagged, cli, tmp_path):
    tagged()
    files = [tmp_path / name for name in ("train.jsonl", "test.jsonl")]
    found = cli("baseline", "endings", *files, "--plugin", tmp_path / "endings.py", "--json")
    assert found.json()["f1"] == 1


@pytest.mark.parametrize(
    ("source", "keys", "message"),
    [
        (TAGGER, {"baselines": {"kind": "endings", "leters": 2}}, "Did you mean 'letters'"),
        (TAGGER, {"baselines": "ending"}, "Did you mean 'endings'"),
        (TAGGER, {"generation": {"engine": "vlm"}}, "generation.engine: unknown engine 'vlm'"),
        (TAGGER, {"prompts": {"p": {"examples": "best"}}}, "unknown way of choosing examples"),
        (TAGGER + TAGGER, {}, "the tagger 'endings' is already registered"),
        (TAGGER.replace("B-{label}", "{label}"), {}, "did not get one IOB2 tag"),
        (TAGGER.replace("in sentence.words]", "in sentence.words[1:]]"), {}, "one IOB2 tag"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_fault_is_named(tagged, tmp_path, source, keys, message):
    with pytest.raises(SpanrefError, match=message):
        run(tagged(source, **keys), out=tmp_path)


def test_each_query_can_get_examples_of_its_own(write, server, tmp_path):
    pytest.importorskip("openai")
    by_query = "lambda query: [d for d in documents if d.text[0] == query.text[0]]"
    write("alike.py", CHOOSER.replace("lambda query: chosen", by_query))
    for part, ends in (("train", ["a1", "b1", "c1"]), ("test", ["b2", "a2"])):
        write(f"{part}.jsonl", as_jsonl([marked(end, f"{end} ", ("tos", "S")) for end in ends]))
    settings = {
        "plugins": "alike.py",
        "tasks": {"t": {"train": "train.jsonl", "test": "test.jsonl", "development": 0}},
        "models": {"name": "m", "server": server.url},
        "formats": "mjson",
        "regimes": "one-shot",
        "example_seeds": 13,
        "prompts": {"p": {"examples": "shortest"}},
        "generation": {"max_new_tokens": 9, "concurrency": 1},
    }
    run(write("study.yaml", json.dumps(settings)), out=tmp_path)
    shown = [asked({"messages": request["messages"][:1]}).split()[0] for request in server.requests]
    assert shown == ["a1", "b1"]
    with pytest.raises(SpanrefError, match="1 examples were chosen for a two-shot prompt"):
        run(tmp_path / "study.yaml", out=tmp_path, changes={"regimes": "two-shot"})
