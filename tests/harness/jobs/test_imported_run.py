"""Generations made elsewhere, as runs of a study."""

import pandas as pd
import pytest
import yaml
from spanref.corpora import SpanrefError
from spanref.harness import plan, report, run

FIELDS = {"id": "doc", "output": "choices.0.text", "finish_reason": "choices.0.stop"}


@pytest.fixture
def study(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spans = [{"start": 9, "end": 13, "label": "S"}, {"start": 16, "end": 19, "label": "S"}]
    write(
        "test.jsonl", [{"id": n, "text": "Sin tos; asma y tos", "spans": spans} for n in range(8)]
    )
    answer = {"text": "asma\tS\ntos\tS", "stop": "MAX_TOKENS"}
    write("a.jsonl", [{"doc": n, "choices": [answer]} for n in reversed(range(8))])
    write("b.jsonl", [{"id": n, "output": "ASMA\tS\nSIN\tS"} for n in range(8)])

    def study(second=(), **changes):
        settings = {
            "tasks": {"t": {"test": "test.jsonl"}},
            "formats": "tsv",
            "grounders": {"tsv": ["count-matched", "ordered+case"]},
            "imported": [
                {"path": "a.jsonl", "system": "a", "format": "tsv", "fields": FIELDS},
                {"path": "b.jsonl", "system": "b", "format": "tsv", **dict(second)},
            ],
            "contrasts": [{"a": {"system": "a"}, "b": {"system": "b"}, "family": "f"}],
        }
        return write("study.yaml", yaml.safe_dump(settings | changes))

    return study


def test_imported_runs_get_stages_contrasts_and_tables(study, tmp_path):
    results = run(study())
    assert list(results.runs.f1) == [0.5, 1, 0, 0.5]
    assert list(results.runs.truncated) == [8, 8, 0, 0]
    assert list(results.contrasts.difference) == [0.5]
    won = pd.read_csv(results.folder / "tables/grounders.csv").set_index("system")
    assert won.loc["a", "gold won":].tolist() == [8, 0, -8, 8, 0]
    assert won.loc["b", "gold won":].tolist() == [8, 0, 8, 0, 0]
    [row] = pd.read_csv(results.folder / "tables/tolerances.csv").to_dict("records")
    assert (row["system"], row["tolerance"], row["recovered"], row["correct"]) == (
        "b",
        "case",
        16,
        8,
    )
    methods = (results.folder / "methods.txt").read_text("utf-8")
    assert "made elsewhere" in methods and "greedy" not in methods
    (tmp_path / "a.jsonl").unlink()
    assert list(report(results.folder).runs.f1) == [0.5, 1, 0, 0.5]


def test_a_changed_file_is_read_again_and_narrowing_applies(study, write):
    run(study())
    write("b.jsonl", [{"id": n, "output": "asma\tS"} for n in range(8)])
    assert list(plan(study()).states.values()) == ["stored", "to do"]
    runs = run(study(), only={"system": "b"}, changes={"tasks.t.max_documents": 3}).runs
    assert list(runs.tp) == [3, 3]


@pytest.mark.parametrize(
    ("second", "lines", "message"),
    [
        ({}, [{"id": 0, "output": ""}], r"b\.jsonl: no generation for 1, 2"),
        ({}, [{"id": 0, "output": None}], "line 1: 'output' must be a string"),
        ({"fields": {"output": "a.b"}}, [{"id": 0, "output": ""}], "line 1: 'a.b' is missing"),
        ({"format": "mjson"}, [], "unknown format in this study"),
        ({"system": "a"}, [], r"imported\[1\] is the same run as imported\[0\]"),
    ],
)
def test_faults_are_named(study, write, second, lines, message):
    path = study(second)
    write("b.jsonl", lines)
    with pytest.raises(SpanrefError, match=message):
        run(path)
