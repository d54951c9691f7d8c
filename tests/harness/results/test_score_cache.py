"""A score is used again only while all that is behind it stays the same."""

import multiprocessing
import shutil

import pytest
from spanref.harness import report, run
from spanref.harness.results import score_cache
from spanref.harness.store.reading import Reading
from support.paths import TESTS

STUDY = """
tasks: {t: {test: test.jsonl}}
formats: tsv
imported: {path: outputs.jsonl, system: m, format: tsv}
"""


@pytest.fixture
def scored(monkeypatch):
    """The grounder of each reading that is really done."""
    done, evaluate = [], Reading.evaluate

    def noted(reading, *arguments):
        done.append(reading.grounder)
        return evaluate(reading, *arguments)

    monkeypatch.setattr(Reading, "evaluate", noted)
    return done


@pytest.fixture
def study(write):
    write(
        "test.jsonl", [{"id": n, "text": "Zebulon, Zebulon", "spans": [[9, 16, "S"]]} for n in "ab"]
    )
    write("outputs.jsonl", [{"id": n, "output": "Zebulon\tS\nZebulon\ts"} for n in "ab"])
    return write("study.yaml", STUDY)


def test_only_what_has_changed_is_scored_again(study, scored, write, tmp_path, monkeypatch, caplog):
    def files():
        return {p: p.read_bytes() for p in (*out.glob("*.[ch]*"), *out.glob("tables/*"))}

    out = run(study, out=tmp_path / "out").folder
    first = files()
    caplog.clear()
    report(out)
    assert (scored, files()) == (["count-matched"], first)
    assert "differs from the task's only in case" in caplog.text

    changes = {"grounders.tsv": ["count-matched", "all"]}
    assert list(run(study, out=out, changes=changes).runs.tp) == [0, 2]
    assert scored[1:] == ["all"]
    write(
        "test.jsonl", [{"id": n, "text": "Zebulon, Zebulon", "spans": [[0, 7, "S"]]} for n in "ab"]
    )
    assert list(run(study, out=out).runs.tp) == [2]
    monkeypatch.setattr(score_cache, "_code_digest", lambda: "of another release")
    report(out)
    for path in out.glob("store/scores/*/*"):
        path.write_bytes(path.read_bytes()[:99])
    assert list(report(out).runs.tp) == [2]
    assert scored[2:] == ["count-matched"] * 3


def test_no_remembered_text_reaches_a_source_free_page(study, tmp_path):
    page = run(study, out=tmp_path / "out").folder / "report.html"
    assert "Zebulon" in page.read_text("utf-8")
    report(page.parent, source_free=True)
    assert "Zebulon" not in page.read_text("utf-8")


def test_a_plug_ins_scores_are_never_remembered(study, scored, write, tmp_path, own_registries):
    grounder = (
        'register_grounder("nowhere", "mention")(lambda query, items, copy: [[]] * len(items))'
    )
    plugin = write("plug.py", f"from spanref.grounders import register_grounder\n{grounder}")
    report(
        run(
            study, out=tmp_path / "out", changes={"plugins": plugin, "grounders.tsv": "nowhere"}
        ).folder
    )
    assert scored == ["nowhere"] * 2


@pytest.mark.slow
def test_other_processes_give_the_same_tables(tmp_path, monkeypatch, scored):
    def tables(name):
        folder = shutil.copytree(TESTS / "stores/version-1-every-kind", tmp_path / name)
        return {path.name: path.read_bytes() for path in report(folder).folder.rglob("*.csv")}

    alone = tables("alone")
    scored.clear()
    monkeypatch.setattr(score_cache, "_BYTES_WORTH_SHARING", 0)
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    assert tables("shared") == alone
    assert not scored and not multiprocessing.active_children()
