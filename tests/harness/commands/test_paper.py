"""`paper` from end to end: real training and generation with a tiny model, on synthetic data."""

import json
import re

import pandas as pd
import pytest
from support.needs import needs_model

needs_model()

from spanref.analysis.tables.building import STANDARD_TABLES
from spanref.corpora import SpanrefError
from spanref.harness import plan, report, run
from spanref.harness.catalogue import load_study
from support.layouts import SECRET, carmen_files, distemist_files, write_files
from support.reports import real_figures
from support.typesetting import faults_in


@pytest.fixture(scope="module")
def options(roomy_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    write_files(folder / "public", distemist_files(train=(160, 160), test=(3, 4)))
    write_files(folder / "protected", carmen_files())
    return {
        "data": [folder / "public", folder / "protected"],
        "store": folder / "store",
        "out": folder / "out",
        "models": [str(roomy_model)],
        "only": {"task": "distemist", "seed": 13, "example_seed": 13},
        "changes": {
            "tasks.*.max_documents": 3,
            "training": {"rank": 4, "epochs": 2},
            "generation.engine": "transformers",
        },
    }


@pytest.fixture(scope="module")
def paper(options):
    with real_figures():
        return run("paper", **options)


def table(paper, name):
    return pd.read_csv(paper.folder / "tables" / f"{name}.csv", dtype=str)


def test_every_part_runs_and_each_adapter_is_trained_once(paper, options):
    assert paper.runs.finished.all()
    assert set(paper.runs.study) == {part.name for part in load_study("paper").parts}
    jobs = plan("paper", **options)
    assert (len(jobs.adapters), len(jobs.runs)) == (15, 41)
    assert set(jobs.states.values()) == {"stored"}
    assert len(list(options["store"].glob("adapters/*"))) == 15
    assert len(list(options["store"].glob("runs/*"))) == 41
    assert set(paper.runs.query("split == 'carmen'").protocol) == {"strict"}
    assert set(paper.runs.query("split != 'carmen'").protocol) == {"official"}


def test_every_table_and_figure_is_written(paper):
    suite = load_study("paper")
    assert {f"table-{n}" for n in (2, 3, 5, 6, 7, 8, 9, 10)} <= suite.tables.keys()
    standard = STANDARD_TABLES.keys() - {"agreement", "example-sets", "samples", "tolerances"}
    standard -= {"labels", "leakage", "tagging", "transitions", "unseen", "confidence"}
    standard -= {"selection", "effects", "ablation", "ranking", "confusion", "boundaries", "power"}
    standard -= {"paper-differences", "pooled", "unseen-labels", "gaps", "gap-differences"}
    for name in [*suite.tables, *(f"paper-primary/{name}" for name in standard), "provenance"]:
        assert len(table(paper, name))
    main = {"scores", "f1-lost", "differences", *suite.tables}
    for kind in ("md", "tex"):
        assert {path.stem for path in paper.folder.glob(f"tables/**/*.{kind}")} == main
    for part in suite.parts:
        for name in ("f1-lost", "contrasts", "stages"):
            figure = paper.folder / "figures" / part.name / name
            assert figure.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
            assert figure.with_suffix(".png").read_bytes().startswith(b"\x89PNG")


def test_every_table_fits_a_two_column_article(paper, tmp_path):
    folder = report(paper.folder, out=tmp_path / "all", all_tables=True, browse=0).folder
    files = [*folder.glob("tables/*.tex"), *folder.glob("tables/paper-primary/*.tex")]
    assert len(files) > 30
    assert faults_in([file.read_text("utf-8") for file in files], tmp_path) == []


def test_published_figures_stand_apart_and_the_differences_are_named(paper):
    five = table(paper, "table-5").set_index("format")
    assert five.loc["tsv", "F1 published"] == "0.698–0.707"
    ten = table(paper, "table-10").iloc[0]
    assert ten["paper-carmen-primary ixml published"] == "0.135–0.147"
    assert not [column for column in paper.runs if "published" in column]
    page = (paper.folder / "report.html").read_text("utf-8")
    for departure in ("tiny, not Qwen/", "3 train documents, not 675", "rank 4, not 64"):
        assert departure in page


def test_the_methods_and_provenance_come_from_the_run(paper, options):
    methods = (paper.folder / "methods.txt").read_text("utf-8")
    assert re.search(r"paper-serial\n\n.*rank 4,.*for 2 epochs.*concurrency of 1 ", methods)
    record = json.loads(next(options["store"].glob("runs/*/record.json")).read_text())
    recorded = " ".join(table(paper, "provenance").record)
    for fact in (record["inputs"]["model_revision"], record["inputs"]["template"]):
        assert fact in recorded
    assert record["generations_sha256"] in set(table(paper, "stored-runs")["generations SHA-256"])


def test_no_file_of_the_report_holds_restricted_text_unless_asked(paper):
    def holders(text):
        files = (path for path in paper.folder.rglob("*") if path.is_file())
        # An embedded image can spell a short word by chance.
        found = {path: re.sub(rb'base64,[^"]*', b"", path.read_bytes()) for path in files}
        return [path.name for path in found if text.encode() in found[path]]

    assert (holders(SECRET), holders("asma test-1")) == ([], ["report.html"])
    report(paper.folder, source_free=False)
    assert holders(SECRET) == ["report.html"]
    report(paper.folder, source_free=True)
    assert holders("asma") == []


def test_without_carmen_its_runs_are_gaps(paper, options, tmp_path):
    public = options | {"data": options["data"][0], "out": tmp_path}
    runs = run("paper", **public).runs
    assert list(runs.finished) == list(runs.split != "carmen")
    assert "7 of 41 runs are missing" in (tmp_path / "report.html").read_text("utf-8")
    assert "| missing |" in (tmp_path / "tables/table-10.md").read_text("utf-8")
    with pytest.raises(SpanrefError, match=r"carmen-i is not in .* your own copy"):
        run("paper-carmen", **public | {"only": {"task": "distemist"}})
