"""A selection that does less than its grid, with the tiny model really trained."""

import json
import shutil

import pandas as pd
import pytest
from support.needs import needs_model

needs_model()

from spanref.corpora import SpanrefError
from spanref.harness import manage_store, merge, pack, plan, report, run, status
from spanref.harness.training.passes import Passes
from support.studies import HALVED, RATE, TASK, stored, write_study

FIGURES = ["split", RATE, "seed", "stopped", "f1", "adapter_key", "weights_sha256"]


@pytest.fixture
def steps(monkeypatch):
    """The tokens of each step that is trained in this process."""
    taken, learn = [], Passes.learn

    def counted(self, batch, backward):
        taken.append(sum(example.length for example in batch))
        return learn(self, batch, backward)

    monkeypatch.setattr(Passes, "learn", counted)
    return taken


@pytest.fixture(scope="module")
def searched(tiny_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    return run(write_study(folder, tiny_model, **HALVED), out=folder / "out", workers=0)


@pytest.fixture
def study(searched):
    return searched.folder.parent / "study.yaml"


@pytest.fixture
def copied(searched, tmp_path):
    return shutil.copytree(searched.folder, tmp_path / "copy")


def test_the_worse_cells_stop_and_only_the_winner_has_further_seeds(searched):
    assert searched.runs[FIGURES[:4]].values.tolist() == [
        ["development", "1e-06", 13, True],
        ["development", "1e-05", 13, True],
        ["development", "0.0001", 13, True],
        ["development", "0.001", 13, False],
        ["test", "0.001", 13, False],
        ["test", "0.001", 17, False],
    ]
    table = pd.read_csv(searched.folder / "tables/selection.csv")
    assert table["loss at 25%"].is_monotonic_decreasing
    assert list(table["loss at 50%"].notna()) == [False, False, True, True]
    assert (searched.folder / "tables/selection.md").read_text("utf-8").count("| stopped |") == 3
    assert len(pd.read_csv(searched.folder / "tables/losses.csv")) == 5
    methods = (searched.folder / "methods.txt").read_text("utf-8")
    assert "kept the best 2 after 25% and 1 after 50% of the training steps" in methods
    assert "the others were run only for its winner" in methods
    page = (searched.folder / "report.html").read_text("utf-8")
    assert [
        t for t in ("runs are missing", ">missing<", "Not all runs", "[1/4]") if t in page
    ] == []
    states = status(searched.folder)
    assert {job.state for job in states} == {"done"}
    assert states[2].detail == "halving stopped it after 50% of its steps"
    assert len(stored(searched.folder, "checkpoint/optimizer.pt")) == 3


def test_the_plan_knows_the_tokens_that_are_trained(study, tmp_path, steps, cli):
    planned = plan(study, out=tmp_path)
    assert len(planned.adapters) == 5
    assert [*planned.states.values()].count("to do, unless it is stopped") == 8
    assert "which is 38% of its full grid's" in cli("plan", study, "--out", tmp_path).out
    run(study, out=tmp_path, workers=0)
    assert len(steps) == 4 * 2 + 2 * 2 + 4 + 8
    assert planned.saving == (sum(steps), sum(steps[:8]) * 8)
    after = plan(study, out=tmp_path)
    assert sorted(after.states.values()) == ["stopped"] * 6 + ["stored"] * 5
    assert (after.seconds_left, after.bytes_left) == (0, 0)


@pytest.mark.parametrize(
    "training", [{}, {"keep": "best", "batch_size": 3, "epochs": 2.5}], ids=["last", "best"]
)
def test_a_survivor_is_an_unbroken_training_under_its_key(study, tmp_path, training):
    changes = {f"training.{key}": value for key, value in training.items()}
    halved = run(study, out=tmp_path / "a", changes=changes, workers=0)
    options = {"changes": changes | {"search": None}, "only": {RATE: 0.001}, "workers": 0}
    unbroken = run(study, out=tmp_path / "b", **options)
    tested = (own.runs.query("split == 'test'")[FIGURES] for own in (halved, unbroken))
    assert next(tested).values.tolist() == next(tested).values.tolist()
    path = f"store/adapters/{halved.runs.adapter_key[3]}/record.json"
    ours, theirs = (json.loads((own.folder / path).read_text()) for own in (halved, unbroken))
    for name in ("losses", "development_losses", "kept_step"):
        assert ours[name] == theirs[name]
    assert ours["attempts"] == 3


def test_a_value_added_later_does_only_its_own_work(study, copied, steps, searched):
    values = HALVED["sweep"][RATE]
    found = run(study, out=copied, changes={"sweep": {RATE: [*values, 1e-7]}}, workers=0)
    assert len(steps) == 2
    assert found.runs.tail(2).weights_sha256.tolist() == [*searched.runs.tail(2).weights_sha256]


def test_a_stopped_cell_goes_on_from_its_checkpoint_or_without_it(study, copied, steps, tmp_path):
    bare = shutil.copytree(copied, tmp_path / "bare")
    assert not manage_store(bare, remove="unused").frees
    manage_store(bare, remove="weights", yes=True)
    assert not stored(bare, "checkpoint/*")
    run(study, out=bare, workers=0)
    assert not steps
    wider = {"search.halving": [{"after": 0.25, "keep": 3}, {"after": 0.5, "keep": 2}]}
    resumed = run(study, out=copied, changes=wider, workers=0)
    assert len(steps) == 2 + 4
    afresh = run(study, out=bare, changes=wider, workers=0)
    assert len(steps) == 6 + 4 + 8
    assert resumed.runs[FIGURES].equals(afresh.runs[FIGURES])


def test_runs_that_another_study_stored_do_not_change_the_search(study, copied, searched):
    full = run(study, out=copied, changes={"search.halving": None}, workers=0)
    assert full.runs.finished.all()
    assert run(study, out=copied, workers=0).runs[FIGURES].equals(searched.runs[FIGURES])


def test_a_search_survives_a_pack_a_merge_and_workers(study, searched, tmp_path, steps):
    pack(searched.folder, tmp_path / "pack")
    expected = searched.runs[FIGURES]
    assert report(tmp_path / "pack", out=tmp_path / "opened").runs[FIGURES].equals(expected)
    merge([searched.folder], into=tmp_path / "store")
    merged = run(study, out=tmp_path / "merged", store=tmp_path / "store", workers=0)
    assert merged.runs[FIGURES].equals(expected)
    assert not steps
    # With one seed, since workers are started again for each further one's training and run.
    shared = run(study, out=tmp_path / "two", only={"seed": 13}, workers=2).runs
    assert shared[FIGURES[:6]].equals(expected[searched.runs.seed == 13][FIGURES[:6]])


def test_a_cell_that_diverges_before_its_stop_fails_alone(study, copied):
    changes = {"sweep": {RATE: [1e30, *HALVED["sweep"][RATE]]}}
    for _ in range(2):
        with pytest.raises(SpanrefError, match=rf"1 job failed.\n.* {RATE}=1e\+30: training div"):
            run(study, out=copied, changes=changes, workers=0)
    rows = report(copied).runs
    assert list(rows.diverged) == [True] + [False] * 6
    assert list(rows.finished) == [False] * 4 + [True] * 3


def test_further_seeds_can_be_run_later_and_vote(study, tmp_path, steps, searched):
    run(study, out=tmp_path, only={"seed": 13}, workers=0)
    steps.clear()
    vote = {"system": "vote", "of": {"seed": [13, 17]}, "at_least": 2}
    rows = run(study, out=tmp_path, changes={"votes": [vote]}, workers=0).runs
    assert len(steps) == 8
    assert rows.query("system == 'vote'").finished.tolist() == [True]
    with pytest.raises(
        SpanrefError, match="the search is on seed 13, so keep that too: seed=13,17"
    ):
        plan(study, only={"seed": 17})


def test_an_imported_system_votes_with_the_winner_and_is_tested_against_it(study, copied, steps):
    changes = {
        "imported": [{"system": "oracle", "predictions": str(study.parent / "test.jsonl")}],
        "votes": [{"system": "any", "of": {"system": ["oracle", "tiny"]}, "at_least": 1}],
        "contrasts": [{"a": {"system": "oracle"}, "b": {"system": "tiny"}}],
    }
    found = run(study, out=copied, changes=changes, workers=0)
    tested = found.runs.query("split == 'test'").groupby("system")
    assert tested.size().to_dict() == {"any": 1, "oracle": 1, "tiny": 2}
    assert (tested.f1.mean()["oracle"], tested.recall.mean()["any"]) == (1, 1)
    assert found.contrasts.difference.tolist() == pytest.approx([1 - tested.f1.mean()["tiny"]])
    assert not steps


def test_each_window_and_mixture_has_a_search_of_its_own(tiny_model, tmp_path):
    keys = HALVED | {"tasks": {"a": TASK, "b": TASK}, "trained_on": "others", "seeds": [13]}
    keys |= {"splits": ["development", "test"], "search": {"halving": {"after": 0.5, "keep": 1}}}
    keys["sweep"] = {RATE: [1e-5, 1e-3], "tasks.*.window": [None, 8]}
    rows = run(write_study(tmp_path, tiny_model, **keys), out=tmp_path / "out", workers=0).runs
    assert list(rows.stopped) == list(rows[RATE] == "1e-05")
    assert (rows.stopped.sum(), rows.selected.sum()) == (4, 8)
    assert (rows.finished != rows.stopped).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"select": None}, "`search` needs `select`"),
        ({"search.seeds": 3}, "search.seeds is 3, and the study has only 2"),
        ({"splits": "development"}, "no winner would be run under the other seeds"),
        ({"search.halving": 3}, r"search.halving: expected rounds, as in \["),
        ({"search.halving": {"after": 20, "keep": 1}}, "after: .*less than 1"),
        ({"search.halving": [{"after": 0.5, "keep": 1}] * 2}, "each round must come after"),
        ({"search.halving": {"after": 0.5, "keep": 4}}, "would stop nothing: it keeps 4"),
        ({"training.epochs": 1}, "its 2 steps are too few"),
        (
            {"sweep": {"generation.concurrency": [1, 2]}, "select": "generation.concurrency"},
            "no selected factor changes one",
        ),
        (
            {"sweep": {"tasks.*.window": [None, 8]}, "select": [RATE, "tasks.*.window"]},
            "compares development losses, and .* has other targets",
        ),
    ],
)
def test_a_search_that_cannot_work_is_refused_before_any_job(study, tmp_path, changes, message):
    with pytest.raises(SpanrefError, match=message):
        run(study, out=tmp_path, changes=changes)
    assert not stored(tmp_path, "record.json")
