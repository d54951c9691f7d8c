"""An axis that is only declared gets its runs, keys, column, `--only`, contrasts and tables."""

import json
import shutil

import pandas as pd
import pytest
from pydantic import Field
from spanref.experiments.design.axes import AXES, DEFAULTS, Axis
from spanref.experiments.settings.schema import Study
from spanref.experiments.settings.sections import Values
from spanref.harness import plan, report, run
from support.paths import TESTS


def declare_moods(monkeypatch):
    class WithMoods(Study):
        moods: Values[str] = Field(("calm",), exclude=True)  # A stored study is a plain `Study`.

    monkeypatch.setitem(AXES, "mood", Axis("mood", "decoding", ("moods",), "calm"))
    monkeypatch.setitem(DEFAULTS, "mood", "calm")
    monkeypatch.setattr("spanref.experiments.planning.loading.Study", WithMoods)


def test_a_new_axis_reaches_everything_and_orphans_nothing(write, server, tmp_path, monkeypatch):
    pytest.importorskip("openai")
    write("test.jsonl", [{"id": n, "text": f"Con tos {n}.", "spans": [[4, 7, "S"]]} for n in "ab"])
    settings = {
        "tasks": {"t": {"test": "test.jsonl"}},
        "models": {"name": "m", "server": server.url},
        "formats": "mjson",
        "regimes": "zero-shot",
        "generation": {"max_new_tokens": 50},
    }
    [old_key] = run(write("s.yaml", json.dumps(settings)), out=tmp_path).runs.run_key

    declare_moods(monkeypatch)
    settings |= {
        "moods": ["calm", "bold"],
        "contrasts": [{"a": {"mood": "bold"}, "b": {"mood": "calm"}}],
        "tables": {"moods": {"measures": "f1", "across": "mood"}},
    }
    study = write("s.yaml", json.dumps(settings))
    assert list(plan(study, out=tmp_path).states.values()) == ["stored", "to do"]
    [bold] = plan(study, quick=True, only={"mood": "bold"}).runs
    assert "/zero-shot/bold/test@" in bold.id
    found = run(study, out=tmp_path)
    assert list(found.runs.mood) == ["calm", "bold"]
    assert list(found.runs.run_key == old_key) == [True, False]
    assert found.contrasts[["mood_a", "mood_b"]].values.tolist() == [["bold", "calm"]]
    assert list(pd.read_csv(tmp_path / "tables/moods.csv").columns[-2:]) == ["calm", "bold"]
    assert list(pd.read_csv(tmp_path / "tables/scores.csv").mood) == ["calm", "bold"]


def test_a_study_stored_before_an_axis_has_its_default(tmp_path, monkeypatch):
    declare_moods(monkeypatch)
    folder = shutil.copytree(TESTS / "stores/version-1", tmp_path / "old")
    assert set(report(folder).runs.mood) == {"calm"}
