"""`report --set` gives what `run --set` would, with no model and no study file."""

import shutil

import pytest
from spanref.corpora import SpanrefError
from spanref.harness import pack, report, run
from support.imported_study import write_imported_study
from support.plugins import forget_plugins

DIFFERENCE = {"a": {"format": "ixml"}, "b": {"format": "piped"}}
TABLE = {"measures": ["f1"], "across": ["format", "grounder"], "difference": DIFFERENCE}


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes",
    [
        {"grounders.piped": ["first", "ordered+case"], "grounders.ixml": "aligned+lenient"},
        {"grounders": {"ixml": None}},
        {"tasks.*.protocol": "official", "tasks.notes.external.extra.protocol": "official"},
        {"contrasts": [{"a": {"grounder": "aligned"}, "b": {"system": "both"}, "family": "f"}]},
        {"tables.mine": TABLE, "statistics.seed": 5, "statistics.margin": 0.3},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_it_gives_what_a_run_would(made, tmp_path, changes):
    packed = pack(made, tmp_path / "pack.zip")
    ours = report(packed, out=tmp_path / "ours", changes=changes, run_plugins=True).folder
    forget_plugins()
    store = shutil.copytree(made / "store", tmp_path / "store")
    theirs = run(made.with_name("study.yaml"), out=tmp_path / "run", store=store, changes=changes)
    names = ["results.csv", "contrasts.csv", "methods.txt"]
    for name in names + ["tables/mine.csv"] * ("tables.mine" in changes):
        assert (ours / name).read_text() == (theirs.folder / name).read_text(), name
    assert any((ours / name).read_text() != (made / name).read_text() for name in names)
    assert f"{next(iter(changes))} = " in (ours / "report.html").read_text()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("training.epochs=1", "--set training.epochs: a report can change only grounders"),
        ("tasks.notes={window: 5}", "--set tasks.notes.window: a report can change only"),
        ("tasks.note.protocol=strict", "unknown task here 'note'"),
        ("tasks.notes.external.x.protocol=strict", "unknown external set here 'x'"),
        ("tasks.notes.protocol=loose", "protocol: Input should be 'strict', 'official'"),
        ("grounders.tsv=first", "unknown format here 'tsv'"),
        ("grounders.piped=offset", "does not fit the format"),
        ("contrasts=[{a: ixml, b: tsv}]", "contrasts[0]: unknown format in this study 'tsv'"),
        ("tables.t={measures: f1, where: {system: x}}", "tables.t: unknown system"),
    ],
)
def test_a_change_that_cannot_apply_is_refused(made, tmp_path, cli, change, message):
    plugin = made.with_name("piped.py")
    done = cli("report", made, "--out", tmp_path / "again", "--set", change, "--plugin", plugin)
    assert done.code == 1 and message in done.err
    assert not (tmp_path / "again").exists()


def test_what_needs_a_dropped_grounder_is_not_passed_over(tmp_path, caplog):
    both = {"format": "ixml", "grounder": ["tag-position", "aligned"]}
    contrasts = [{"a": {"grounder": "aligned"}, "b": {"grounder": "tag-position"}}]
    study = write_imported_study(tmp_path, votes=[], contrasts=contrasts)
    fewer = {"grounders.ixml": "aligned"}
    assert report(run(study, out=tmp_path / "out").folder, changes=fewer).contrasts.empty
    assert "the contrasts of ixml under tag-position are left out" in caplog.text
    made = run(study, out=tmp_path / "out", changes={"votes": [{"system": "v", "of": both}]})
    with pytest.raises(SpanrefError, match="the vote v reads ixml with tag-position"):
        report(made.folder, changes=fewer)
