"""Listing and clearing a store. All but the last test work on a copy of a sample store."""

import json
import os
import shutil

import pytest
from spanref.corpora import SpanrefError
from spanref.harness import manage_store, plan, report, run, status
from spanref.harness.scheduling.slurm_queue import Ticket, write_ticket
from spanref.harness.store import store as store_module
from spanref.harness.store.manifest import Manifest
from spanref.harness.store.records import WEIGHTS, Divergence
from spanref.harness.store.store import Store
from spanref.harness.store.study_notes import noting_study
from spanref.harness.store.versions import read_stored, write_stored
from spanref.harness.store.workspace import Workspace
from support.paths import TESTS

SAMPLE = TESTS / "stores/version-1-every-kind"
# The sample's first run, with its job and adapter, and its other adapter.
RUN, JOB = "56a5683a9a629424409c943a", "59b7fea61cc276830a999501"
ADAPTER, OTHER = "f9d1c45dd4750b210d80b00f", "5151e6867fdf14605cf36eca"
STRANGER = "a" * 24
BOTH = ["unused", "weights"]
from support.studies import write_study

pytestmark = pytest.mark.usefixtures("bare_reports")


@pytest.fixture
def store(tmp_path):
    """It has no study yet. Its stand-in weights are older than their records, so are trusted."""
    root = shutil.copytree(SAMPLE / "store", tmp_path / "project/out/store")
    for folder in root.glob("adapters/*"):
        (weights := folder / WEIGHTS).write_bytes(b"w" * 1000)
        while (folder / "record.json").stat().st_ctime_ns <= weights.stat().st_ctime_ns:
            (folder / "record.json").touch()
    return Store(root)


@pytest.fixture
def folder(store):
    return store.root.parent / "study"


def start(folder, store, change=lambda runs: runs, changes=(), noted=True):
    manifest = read_stored(SAMPLE / "study.json", Manifest)
    manifest.store, manifest.changes = os.path.relpath(store.root, folder), list(changes)
    manifest.runs, manifest.contrasts = change(manifest.runs), []
    splits = manifest.parts["local"].corpora["notes"]
    splits["development"] = splits["test"]
    folder.mkdir(parents=True, exist_ok=True)
    if not noted:
        return write_stored(folder / "study.json", manifest)
    with noting_study(manifest, folder, store):
        return write_stored(folder / "study.json", manifest)


def but_the_first(runs):
    return runs[1:]


def with_first(**fields):
    return lambda runs: [runs[0].model_copy(update=fields), *runs[1:]]


def awaiting_adapter(store):
    return with_first(run=None, inputs=store.run_record(RUN).inputs | {"adapter": ADAPTER})


def going(root, remove="unused", yes=False):
    entries = manage_store(root, remove=remove, yes=yes).entries
    return {entry.key for entry in entries if entry.removal and not entry.skipped}


def files(root):
    found = (path for path in root.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path: path.stat().st_size for path in found}


def test_the_list_has_settings_sizes_users_and_damage(cli, store, folder, monkeypatch):
    start(folder, store, but_the_first)
    record = store.folder("adapters", OTHER) / "record.json"
    record.write_text(record.read_text().replace('"rank": 8', '"rank": 64'))
    (store.folder("adapters", OTHER) / WEIGHTS).touch()
    (store.folder("runs", RUN) / "record.json").write_text("{")
    monkeypatch.setattr(store_module, "file_digest", lambda path: pytest.fail("it was hashed"))
    listed = cli("store", folder, "--json").json()
    entries = {entry["key"]: entry for entry in listed["entries"]}
    assert listed["bytes"] + sum(files(store.root / "studies").values()) == sum(
        files(store.root).values()
    )
    assert (entries[OTHER]["used_by"], entries[ADAPTER]["used_by"]) == ([str(folder)], [])
    assert "record.json: damaged" in entries[RUN]["damage"]
    monkeypatch.chdir(store.root.parent.rename(store.root.parent.with_name("spanref-out")).parent)
    shown = cli("store").out
    for text in ("rank=64", "rank=8", "DAMAGED", "notes/test", "once it has been run again"):
        assert text in shown
    assert "alpha" not in shown


def test_only_yes_deletes_and_it_frees_what_was_announced(cli, store, folder):
    start(folder, store, but_the_first)
    store.note_divergence("d" * 24, Divergence(id="broken", losses=[1.0]))
    for name in (f"scores/{RUN}/a", f"unfinished/{STRANGER}/kept/a", "runs/mine/a"):
        (store.root / name).parent.mkdir(parents=True)
        (store.root / name).write_text("text")
    before = files(store.root)
    assert "add --yes" in cli("store", folder, "--remove", "unused").out
    announced = manage_store(folder, remove=["unused"]).frees
    assert files(store.root) == before
    assert going(folder, yes=True) == {ADAPTER, RUN, STRANGER, "d" * 24}
    assert sum(before.values()) - sum(files(store.root).values()) == announced
    assert not store.scores_folder(RUN).exists()
    assert (store.root / "runs/mine/a").exists()
    assert {job.state for job in status(folder)} == {"done"}


@pytest.mark.parametrize("noted", [True, False], ids=["noted", "from an earlier release"])
def test_a_narrowed_start_adds_and_a_whole_one_replaces(store, folder, noted):
    start(folder, store, noted=noted)
    start(folder, store, but_the_first, ["--only format=ojson"])
    assert going(store.root) == set()
    start(folder, store, but_the_first)
    assert going(store.root) == {ADAPTER, RUN}


def test_a_distant_study_counts_by_its_note_until_its_manifest_goes(store, folder, tmp_path):
    start(folder, store, but_the_first)
    start(tmp_path / "project/far/away", store)
    moved = (tmp_path / "project").rename(tmp_path / "moved")
    assert going(moved / "out/store") == set()
    (moved / "far/away/study.json").unlink()
    assert going(moved / "out/store") == set()  # So would a disk look that is not mounted.
    (moved / "far/away/report.html").touch()
    assert going(moved / "out/store") == {ADAPTER, RUN}
    assert manage_store(moved / "out/store").gone == (moved / "far/away",)


@pytest.mark.parametrize("place", ["out", "out/older", "older"])
def test_a_study_near_the_store_counts_without_a_note(store, folder, tmp_path, place):
    start(folder, store, but_the_first)
    start(tmp_path / "project" / place, Store(tmp_path / "another"), noted=False)
    assert going(store.root) == {ADAPTER, RUN}
    start(tmp_path / "project" / place, store, noted=False)
    assert going(store.root) == set()


@pytest.mark.parametrize("then", ["study", "renamed"])
def test_a_renamed_folder_keeps_its_notes(store, folder, then):
    start(folder, store)
    start(folder, store, but_the_first, ["--only"])
    folder.rename(folder.with_name("renamed"))
    assert going(store.root) == set()
    start(folder.with_name(then), store, lambda runs: runs[2:], ["--set"] * (then == "renamed"))
    assert going(store.root) == set()


def test_a_store_moved_alone_keeps_its_studies(store, folder, tmp_path):
    start(folder, store)
    assert going(store.root.rename(tmp_path / "store")) == set()


def test_it_refuses_when_it_cannot_tell_what_is_used(cli, store, folder):
    def refusal(*arguments):
        done = cli("store", store.root, *arguments)
        assert done.code == 1
        return done.err

    assert "no study is known" in refusal("--remove", "weights", "--yes")
    assert "--yes needs --remove" in refusal("--yes")
    assert "Did you mean 'weights'" in refusal("--remove", "weight")
    assert "no store here" in cli("store", folder).err
    start(folder, store, but_the_first)
    start(folder.with_name("older"), store, noted=False)
    for path in (folder.with_name("older") / "study.json", *store.root.glob("studies/*/*")):
        whole = path.read_text()
        path.write_text(whole[:20])
        assert str(path) in refusal("--remove", "unused", "--yes")
        assert str(path) in cli("store", store.root).out
        path.write_text(whole)
    assert store.has_weights(ADAPTER)


def test_a_run_that_ended_after_its_manifest_is_used(store, folder):
    start(folder, store, awaiting_adapter(store))
    assert going(folder, BOTH) == {ADAPTER, OTHER}
    (store.folder("adapters", ADAPTER) / "record.json").write_text("")
    assert going(folder, BOTH) == {OTHER}


def test_unfinished_work_and_the_weights_that_it_needs_stay(store, folder):
    start(folder.with_name("done"), store)
    start(folder, store, with_first(run=None, job=STRANGER, inputs={"limit": 1}))
    Workspace(store, STRANGER).kept.mkdir(parents=True)
    store.note_divergence(ADAPTER, Divergence(id="broken", losses=[]))
    assert going(folder, BOTH, yes=True) == {OTHER}
    assert store.has_weights(ADAPTER)
    assert not store.has_weights(OTHER)
    assert store.has("adapters", OTHER)
    assert (store.root / f"trained/{OTHER}.json").is_file()


def test_every_option_is_used_and_one_finishes_the_run(store, folder):
    def choosing(runs):
        unchosen = runs[1].model_copy(update={"run": None, "job": STRANGER})
        keyless = {"run": None, "job": None, "adapter": None, "options": [runs[0], unchosen]}
        trials = [as_trial(option, runs[-1]) for option in keyless["options"]]
        return [runs[0].model_copy(update=keyless), *runs[2:], *trials]

    def as_trial(run, stored):
        at = [condition.replace(split="development") for condition in run.conditions]
        return stored.model_copy(update={"conditions": at})

    shutil.rmtree(store.folder("runs", "c5282f24013d97d5d773ef1f"))
    start(folder, store, choosing)
    assert (going(folder), going(folder, "weights")) == (set(), {ADAPTER, OTHER})
    shutil.rmtree(store.folder("runs", RUN))
    assert going(folder, BOTH) == set()


def test_a_run_whose_data_is_absent_keeps_its_adapter_and_its_answers(store, folder):
    absent = {"run": None, "job": None, "adapter": None}
    start(folder, store, with_first(**absent))
    assert going(folder, BOTH) - {ADAPTER} == {OTHER}
    assert going(folder) == set()
    start(folder, store, lambda runs: [*runs, runs[0].model_copy(update=absent | {"id": "x"})])
    assert going(folder, BOTH) == {OTHER}


def test_weights_other_than_the_runs_were_made_with_stay(store, folder):
    start(folder, store)
    (store.folder("adapters", OTHER) / WEIGHTS).write_text("replaced by hand")
    record = store.folder("adapters", ADAPTER) / "record.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"weights_sha256": "again"}))
    assert going(folder, "weights", yes=True) == set()
    assert store.has_weights(ADAPTER)
    assert store.has_weights(OTHER)


@pytest.mark.parametrize(
    ("claimed", "gone"),
    [(JOB, {OTHER}), (ADAPTER, {RUN, OTHER}), (OTHER, {RUN, ADAPTER}), (STRANGER, {RUN})],
)
def test_claimed_jobs_and_their_adapters_are_skipped(cli, store, folder, claimed, gone):
    start(folder, store, but_the_first)
    with Workspace(store, claimed).claim():
        assert "Skipped adapter" in cli("store", folder, "--remove=unused", "--remove=weights").out
        assert going(folder, BOTH, yes=True) == gone
    assert store.has("runs", RUN) == (RUN not in gone)
    assert {key for key in (ADAPTER, OTHER) if not store.has_weights(key)} == gone - {RUN}


def test_queued_jobs_and_their_logs_are_skipped(store, folder, write, monkeypatch):
    start(folder, store, but_the_first)
    (squeue := write("bin/squeue", "#!/bin/sh\necho '7_0|PENDING|Priority'")).chmod(0o755)
    monkeypatch.setenv("PATH", f"{squeue.parent}:{os.environ['PATH']}")
    for name, file in (("a", "7_0_submitted.pkl"), ("b", "6_submitted.pkl"), ("c", "order.pickle")):
        write(store.root / f"slurm/20260101-1200-{name}/{file}", "")
    write_ticket(Workspace(store, JOB), Ticket("7_0", "log"))
    assert going(folder, yes=True) == {"20260101-1200-b"}
    write("bin/squeue", "#!/bin/sh\nexit 1")
    with pytest.raises(SpanrefError, match="Slurm cannot be asked"):
        going(folder, yes=True)


def test_a_removal_cut_short_leaves_no_half_entry(store, folder, monkeypatch):
    def interrupt(path):
        raise KeyboardInterrupt

    start(folder, store, but_the_first)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "rmtree", interrupt)
        with pytest.raises(KeyboardInterrupt):
            going(folder, yes=True)
    assert not store.folder("adapters", ADAPTER).exists()
    [left] = store.root.glob("unfinished/*")
    os.utime(left, (0, 0))
    assert going(folder, yes=True) == {left.name, RUN}


def test_a_linked_entry_stays(store, folder, tmp_path):
    start(folder, store)
    linked = store.folder("adapters", ADAPTER)
    linked.symlink_to(linked.rename(tmp_path / "shared"))
    assert going(folder, "weights", yes=True) == {OTHER}
    assert store.has_weights(ADAPTER)


def test_a_real_study_outlasts_a_narrowed_run_and_its_weights(finished, copied):
    study = finished.folder.parent / "study.yaml"
    before = (report(copied).folder / "results.csv").read_text()
    run(study, out=copied, only={"format": "tsv", "regime": "zero-shot"})
    assert going(copied, yes=True) == set()
    assert len(going(copied, "weights", yes=True)) == 2
    assert set(plan(study, out=copied).states.values()) == {"stored"}
    assert (run(study, out=copied).folder / "results.csv").read_text() == before
    assert {job.state for job in status(copied)} == {"done"}
    assert not list(copied.glob(f"store/adapters/*/{WEIGHTS}"))


def test_weights_that_another_study_names_stay(finished, copied, tiny_model, tmp_path):
    named, other = sorted(copied.glob("store/adapters/*"))
    given = {"name": "given", "path": str(tiny_model), "adapter": str(named)}
    keys = {"models": [given], "formats": "tsv", "regimes": "fine-tuned", "contrasts": []}
    run(
        write_study(tmp_path / "b", tiny_model, **keys),
        out=tmp_path / "b/out",
        store=copied / "store",
    )
    assert going(copied, "weights") == {other.name}
