"""A format's parameters and its candidates' own fields, with the manual's `cued`."""

import ast
import importlib
import json
import re

import pytest
import yaml
from spanref.corpora import SpanrefError
from spanref.corpora.jsonl import as_jsonl
from spanref.corpora.plugins import load_plugin
from spanref.harness import check_format, evaluate, open_study, plan, report, run
from spanref.scorers import Generation
from support.chat_server import asked
from support.manual import block, example
from support.notes import marked

CUED = example("cued")
STUDY_LINES = yaml.safe_load(block("plug-ins.md", "format_parameters:"))
NOTE = "Sin tos ayer. Zebulon: ", ("tos", "S")

pytestmark = pytest.mark.usefixtures("own_registries")


@pytest.fixture
def study(write, server, tmp_path, monkeypatch):
    pytest.importorskip("openai")
    monkeypatch.chdir(tmp_path)
    load_plugin(write("cued.py", CUED))
    for name in ("train", "test"):
        write(f"{name}.jsonl", as_jsonl(marked(n, *NOTE, f" {name} {n}") for n in range(4)))

    def obedient(request):
        if not (named := re.search(r"(\d+) characters before", request["messages"][0]["content"])):
            return ""
        width = int(named[1])
        cue = asked(request).partition(" tos t")[0] + " "
        return json.dumps([cue[len(cue) - width :], "tos", "S"])

    server.answer = obedient

    def study(**changes):
        settings = {
            "tasks": {"t": {"train": "train.jsonl", "test": "test.jsonl"}},
            "models": {"name": "m", "server": server.url},
            "regimes": "zero-shot",
            "generation": {"max_new_tokens": 9},
        }
        return write("study.yaml", yaml.safe_dump(settings | STUDY_LINES | changes))

    return study


def test_the_example_needs_only_public_names_and_passes_its_checks(write):
    for node in ast.parse(CUED).body:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("spanref"):
            assert {name.name for name in node.names} <= {
                *importlib.import_module(node.module).__all__
            }
    load_plugin(write("cued.py", CUED))
    assert check_format("cued").faults == {}
    assert check_format("cued{width: 0}").ceiling < check_format("cued").ceiling == 1


def test_a_parameter_is_swept_and_its_fields_reach_the_browser_and_the_frames(study):
    found = run(study())
    columns = ["format_parameters.cued.width", "f1", "ceiling"]
    assert found.runs[columns].values.tolist() == [["10", 1, 1], ["0", 0, 0]]
    assert list(found.contrasts.difference) == [-1]
    assert 'cued were {"width": 10}' in (found.folder / "methods.txt").read_text("utf-8")
    assert open_study(found.folder).candidates.fields[0] == {"cue": " Zebulon: "}
    page = found.folder / "report.html"
    assert "cue: \\u201c Zebulon" in page.read_text("utf-8")
    report(found.folder, source_free=True)
    assert "Zebulon" not in page.read_text("utf-8")


def test_a_parameter_is_chosen_on_development_data(study):
    search = {"format_parameters.cued.width": [0, 5]}
    rows = run(study(ablate={}, sweep=search, select=[*search], formats=["cued", "tsv"])).runs
    tested = rows.query("split == 'test'")[["format", *search, "f1"]]
    assert tested.values.tolist() == [["cued", "5", 1], ["tsv", "—", 0]]


def test_a_parameter_at_its_default_changes_no_id(study):
    unset, default, other = (
        plan(study(ablate={}, format_parameters={"cued": given}), quick=True).runs[0].id
        for given in ({}, {"width": 20}, {"width": 3})
    )
    assert unset == default != other


def test_a_tolerance_folds_a_field_with_the_text(study):
    output = [Generation("d", '["ZEBULON: ", "Tos", "S"]')]
    scores = (
        evaluate([marked("d", *NOTE)], output, "cued", grounder=grounder).score.f1
        for grounder in ("after-cue", "after-cue+case")
    )
    assert list(scores) == [0, 1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_parameters": {"cued": {"widht": 1}}}, "Did you mean 'width'"),
        ({"format_parameters": {"cued": {"width": "wide"}}}, "width: .* valid integer"),
        ({"format_parameters": {"tsv": {"width": 1}}}, "'tsv': it has no parameters"),
        ({"ablate": {"format_parameters.cued.widht": [1]}}, "Did you mean 'format_parameters.cued"),
        ({"formats": ["cued{width: 1}"]}, "go under `format_parameters`"),
        ({"formats": ["tsv"], "ablate": {}}, "names 'cued', which is not under `formats`"),
        ({"formats": ["cued", "tsv"], "grounders": {"tsv": "after-cue"}}, "has no cue"),
    ],
)
def test_a_wrong_parameter_is_named(study, changes, message):
    with pytest.raises(SpanrefError, match=message):
        plan(study(**changes), quick=True)
