"""Selection on development data, with a server whose answers follow from the swept setting."""

import json

import pandas as pd
import pytest
from spanref.corpora import SpanrefError, read_corpus
from spanref.harness import export, extract, manage_store, plan, report, run, status
from support.sweeps import LIMIT, WINDOW, as_many_as_the_limit, write_sweep

pytest.importorskip("openai")

SEARCH = {"sweep": {LIMIT: [1, 2, 3]}, "select": LIMIT}


@pytest.fixture
def searched(write, server, tmp_path):
    return run(write_sweep(write, server, **SEARCH), out=tmp_path / "out")


def on_test(results):
    return results.runs.query("split == 'test'")[["format", LIMIT]].values.tolist()


def test_each_format_is_tested_at_its_own_best_value(searched, server, caplog):
    rows = pd.read_csv(searched.folder / "results.csv")
    assert list(rows.split) == ["development"] * 6 + ["test"] * 2
    assert list(rows[LIMIT]) == [1, 2, 3, 1, 2, 3, 2, 3]
    assert list(rows.selected) == [False] * 6 + [True] * 2
    assert list(rows.f1.round(2)) == [0.67, 1, 0.8, 0, 0.67, 1, 1, 1]
    on_test_set = [request for request in server.requests if "gripe c" in str(request)]
    assert len(on_test_set) == 2 * 12
    assert list(searched.contrasts.split_a) == ["test"]
    assert {job.state for job in status(searched.folder)} == {"done"}

    assert report(searched.folder).runs.equals(searched.runs)
    edge = f"in doubt for tsv: {LIMIT} 3 is the highest value tried"
    assert f"{edge}. To try 4 too, give `spanref run` the option `--sweep {LIMIT}=1,2,3,4`" in (
        caplog.text
    )
    assert "in doubt for mjson" not in caplog.text
    assert edge in (searched.folder / "report.html").read_text("utf-8")
    methods = (searched.folder / "methods.txt").read_text("utf-8")
    assert "limited to 1 tokens, 2 tokens or 3 tokens" in methods
    assert "was 3 settings with 1 run each: 6 development runs in all" in methods
    assert "The choice was 2 for mjson and 3 for tsv." in methods


def test_the_test_gold_cannot_change_the_choice(searched, write, server, tmp_path):
    study = write_sweep(write, server, test_gold=1, **SEARCH)
    other = run(study, out=tmp_path / "other")
    assert on_test(other) == on_test(searched) == [["mjson", "2"], ["tsv", "3"]]
    # On this gold, other values would have been better.
    unselected = run(study, out=tmp_path / "other", changes={"select": None}).runs
    assert list(unselected.query("f1 == 1")[LIMIT]) == ["1", "2"]


def test_a_value_added_later_runs_only_its_cells_and_any_new_winner(write, server, tmp_path):
    study, out = write_sweep(write, server, **SEARCH), tmp_path / "out"
    assert on_test(run(study, out=out, only={LIMIT: [1, 2]})) == [["mjson", "2"], ["tsv", "2"]]
    server.requests.clear()
    assert on_test(run(study, out=out)) == [["mjson", "2"], ["tsv", "3"]]
    assert [request["max_tokens"] for request in server.requests] == [3] * 3 * 12
    assert set(plan(study, out=out).states.values()) == {"stored"}
    assert not manage_store(out, remove="unused").frees


def test_no_choice_is_made_while_a_trial_is_missing(write, server, tmp_path):
    study, out = write_sweep(write, server, **SEARCH), tmp_path / "out"

    def refusing_one(request):
        is_hit = request["max_tokens"] == 1 and "JSON" in str(request)
        return (400, {"error": {"message": "no"}}) if is_hit else as_many_as_the_limit(request)

    server.answer = refusing_one
    with pytest.raises(SpanrefError, match=f"1 job failed.\n.* {LIMIT}=1: "):
        run(study, out=out)
    assert on_test(report(out)) == [["mjson", "selected"], ["tsv", "3"]]
    assert [job.detail for job in status(out) if job.state == "waiting"] == [
        "for the choice on development data"
    ]
    assert "the choice waits for it" in (out / "tables/selection.md").read_text("utf-8")
    server.answer = as_many_as_the_limit
    assert run(study, out=out).runs.finished.all()


def test_export_chooses_by_a_factor_and_means_the_winner(searched, tmp_path):
    def exported(name, **only):
        export(searched.folder, tmp_path / name, only={"format": "tsv", **only})
        first = read_corpus(tmp_path / name)[0]
        return first.id, len(first.spans)

    assert exported("a.jsonl") == exported("b.jsonl", **{LIMIT: "3.0"}) == ("c0", 2)
    assert exported("c.jsonl", **{LIMIT: 2}) == ("b0", 1)
    with pytest.raises(SpanrefError, match=rf"choose by {LIMIT} \(1, 2, 3\)"):
        exported("d.jsonl", split="development")


def test_extract_asks_with_the_settings_of_its_cell(searched, write):
    note = write("new.txt", "tos, asma y gripe")
    for only, count in (({}, 2), ({LIMIT: 3}, 3)):
        [found] = extract(note, run=searched.folder, only={"format": "mjson", **only})
        assert len(found.spans) == count


def test_each_cell_is_scored_with_its_own_window(write, server, tmp_path):
    study = write_sweep(write, server, sweep={WINDOW: [None, 10, 3]}, baselines="gazetteer")
    rows = run(study, out=tmp_path, only={"system": ["m", "gazetteer"]}).runs
    assert rows[[WINDOW, "queries", "f1"]].values.tolist()[:2] == [["none", 12, 1], ["10", 36, 1]]
    assert list(rows.query("system == 'gazetteer'")[WINDOW]) == ["—"]
    assert WINDOW in pd.read_csv(tmp_path / "tables/conversion.csv")
    assert WINDOW not in pd.read_csv(tmp_path / "tables/corpora.csv")


def test_a_taggers_setting_is_tuned_too(write, server, tmp_path):
    keys = {"baselines": "crf", "sweep": {"baselines.crf.c1": [1000, 0.01]}}
    study = write_sweep(write, server, **keys, select="baselines.crf.c1")
    rows = run(study, out=tmp_path, only={"system": "crf"}).runs
    assert list(rows["baselines.crf.c1"]) == ["1000", "0.01", "0.01"]
    assert list(rows.f1 == 1) == [False, True, True]


def test_cells_must_score_the_same_documents(write, server, tmp_path):
    study = write_sweep(write, server, sweep={"tasks.t.max_documents": [5, 12]})
    with pytest.raises(SpanrefError, match="max_documents=5 changes the documents or gold of the"):
        run(study, out=tmp_path)
    assert not server.requests


def test_a_manifest_without_its_cells_is_damaged(searched):
    manifest = json.loads((searched.folder / "study.json").read_text())
    manifest["parts"]["study"]["cells"].pop()
    (searched.folder / "study.json").write_text(json.dumps(manifest))
    with pytest.raises(SpanrefError, match="`cells` does not have its factors"):
        report(searched.folder)
