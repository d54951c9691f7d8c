"""`run` makes a built-in pack into a study's folder like any other."""

from pathlib import Path

import pytest
from spanref.corpora import SpanrefError
from spanref.experiments.settings.files import PACKED_STUDIES
from spanref.harness import pack, plan, report, run
from support.imported_study import write_imported_study

WITHOUT_PLUGINS = {"plugins": None, "imported": None, "votes": None}


@pytest.fixture
def ours(tmp_path, monkeypatch):
    """The results that `notes-spans` is a pack of. Their data is in `made`."""
    monkeypatch.chdir(tmp_path)
    study = write_imported_study(Path("made"), **WITHOUT_PLUGINS, formats=None, grounders=None)
    results = run(study, out="made/out")
    packed = pack(results.folder, tmp_path / "notes", without_corpus=True)
    monkeypatch.setitem(PACKED_STUDIES, "notes-spans", packed)
    return results


def test_its_folder_opens_as_a_study_and_may_be_made_again(ours):
    for _ in range(2):
        found = run("notes-spans", data="made")
        assert found.runs.equals(ours.runs) and found.folder == Path("spanref-out/notes-spans")
    assert report(found.folder).runs.equals(ours.runs)


@pytest.mark.parametrize("store", [None, "spanref-out/store"])
def test_the_study_itself_reuses_its_runs_only_from_a_named_store(ours, capsys, store):
    run("notes-spans", data="made", store=store)
    capsys.readouterr()
    run("made/study.yaml")
    assert ("] tag notes/crf" in capsys.readouterr().err) == (store is None)


def test_a_change_that_needs_no_model_is_applied(ours):
    found = run("notes-spans", data="made", changes={"tasks.*.protocol": "mentions"})
    assert "mentions" in (found.folder / "methods.txt").read_text("utf-8")
    assert "mentions" not in (ours.folder / "methods.txt").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"models": ["other"]}, "--model and --only cannot"),
        ({"only": {"seed": 13}}, "--model and --only cannot"),
        ({"changes": {"training.epochs": 1}}, "training.epochs"),
        ({"data": None}, "--data"),
    ],
)
def test_what_it_cannot_do_is_refused(ours, options, cause):
    with pytest.raises(SpanrefError, match=cause):
        run("notes-spans", **{"data": "made"} | options)


def test_it_has_no_plan(ours):
    with pytest.raises(SpanrefError, match="finished runs of the study notes,"):
        plan("notes-spans")
