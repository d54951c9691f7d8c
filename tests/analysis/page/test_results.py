"""The tabs of findings and results: their plots, links and files."""

import re
import shutil

import pandas as pd
import pytest
from spanref.harness import report, run
from support.pages import documents, listed, open_tab
from support.sweeps import LIMIT, write_sweep


def test_results_show_each_stage_and_the_forest(visit, folder):
    page = visit(folder, "Results")
    assert page.locator("#documents").is_hidden()
    stages, forest = page.locator("#part-1 .picture").all()[:2]
    written = stages.locator("text").all_text_contents()
    assert [text for text in written if text in ("tsv", "ojson")] == ["tsv", "ojson"]
    shares = [text for text in written if re.fullmatch(r"[0-9]+\.[0-9]%", text)]
    assert shares[:8:2] == ["66.7%", "66.7%", "83.3%", "66.7%"]
    assert forest.locator("a text").text_content().strip().startswith(f"{8 / 11 - 6 / 9:+.3f} [")
    forest.locator("a text").click()
    page.locator("#documents").wait_for()
    assert page.input_value("#filter") == "differs"


def test_a_sweeps_scores_sort_by_any_column(visit, write, server, tmp_path):
    pytest.importorskip("openai")
    study = write_sweep(write, server, sweep={LIMIT: [10, 1, 2]})
    page = visit(run(study, out=tmp_path / "out", only={"format": "mjson"}).folder, "Results")
    scores = page.locator("h2:text-is('Scores') ~ div table").first

    def limits_after(heading):
        scores.get_by_role("button", name=re.compile(f"^{heading}\\W{{2}}$")).first.press("Enter")
        return scores.locator("tbody td:nth-child(2)").all_inner_texts()

    assert limits_after(LIMIT) == ["1", "2", "10"]
    assert limits_after("F1") == ["2", "10", "1"]
    assert limits_after("F1") == ["1", "10", "2"]
    for kind in ("csv", "md", "tex"):
        with page.expect_download() as download:
            page.click(f"[data-save='tables/scores.{kind}']")
        saved = download.value.path().read_text("utf-8")
        assert re.findall(r"mjson\W+(\d+)\b", saved)[:3] == ["1", "10", "2"]
    page.reload()
    assert scores.locator("tbody td:nth-child(2)").all_inner_texts() == ["1", "10", "2"]
    page.go_back()
    assert scores.locator("tbody td:nth-child(2)").all_inner_texts() == ["2", "10", "1"]


def test_it_opens_on_findings_that_lead_to_their_evidence(visit, folder):
    page = visit(folder, address="#")
    assert page.inner_text("nav [aria-current]") == "Findings"
    assert (
        "tsv with count-matched has the highest F1, 0.727"
        in page.locator(".findings li").first.inner_text()
    )
    page.locator(".findings li", has_text="loses most").first.get_by_text("Table").click()
    page.locator("#part-1-f1-lost").wait_for()
    page.click("#part-1-f1-lost ~ details.note summary")
    assert "A step at which F1 can be lost" in page.inner_text("#part-1")


def test_every_link_within_the_page_has_its_place(visit, folder):
    page = visit(folder)
    places = page.eval_on_selector_all(
        "a[href^='#']", "all => all.map(a => a.getAttribute('href'))"
    )
    places = [place.partition("?")[0] for place in places]
    assert [place for place in set(places) if page.locator(place).count() != 1] == []


@pytest.mark.parametrize(
    ("table", "row", "count", "expected", "routes"),
    [
        ("routes", "ojson", "25.0%", ["a-overlap"], ["bad reference"]),
        ("boundaries", "tsv", "1", ["a-overlap"], ["boundary"]),
        ("mentions", "tsv", "“dolor” (1)", ["a-overlap"], ["gold: missed"]),
        ("parsing", "tsv", "not two fields (1)", ["b-markup"], ["correct", "absent"]),
    ],
)
def test_a_count_leads_to_its_documents(visit, folder, table, row, count, expected, routes):
    page = visit(folder, address=f"#part-1-{table}")
    page.locator(f"#part-1-{table} tr", has_text=row).get_by_role("link", name=count).first.click()
    page.locator("#documents").wait_for()
    assert page.inner_text("#run-a option:checked") == row
    assert (documents(page), [line[0] for line in listed(page, "a")]) == (expected, routes)


def test_the_runs_behind_a_count_are_counted_apart(visit, folder):
    page = visit(folder, address="#documents?show=omitted&open=matching-runs")
    rows = page.locator("#matching-runs tbody tr").all_inner_texts()
    omitted = pd.read_csv(folder / "results.csv").omitted
    assert [int(row.split("\t")[2]) for row in rows] == list(omitted) == [2, 3]


def test_with_no_documents_in_the_page_no_count_is_a_link(visit, folder, tmp_path):
    page = visit(report(shutil.copytree(folder, tmp_path / "out"), browse=0).folder, "Results")
    assert page.locator("a[href^='#documents']").count() == 0


def test_the_page_alone_gives_every_file_beside_it(visit, folder, tmp_path):
    shutil.copy(folder / "report.html", tmp_path)
    page = visit(tmp_path, "Results", permissions=["clipboard-read", "clipboard-write"])
    offered = page.eval_on_selector_all("[data-save]", "all => all.map(b => b.dataset.save)")
    written = {path.relative_to(folder).as_posix() for path in folder.glob("[tf]*/*")}
    assert {name for name in written if "overview" not in name} < set(offered)
    page.get_by_role("button", name="Copy Markdown").first.click()
    page.get_by_text("Copied.").wait_for()
    scores = (folder / "tables/scores.md").read_text("utf-8")
    assert page.evaluate("navigator.clipboard.readText()") == scores
    for tab, names in {
        "Results": [f"tables/scores.{kind}" for kind in ("csv", "md", "tex")]
        + [f"figures/stages.{kind}" for kind in ("pdf", "png")],
        "Methods": ["methods.txt", "results.csv"],
    }.items():
        open_tab(page, tab)
        for name in names:
            with page.expect_download() as download:
                page.click(f"[data-save='{name}']")
            assert download.value.suggested_filename == name.rpartition("/")[2]
            assert download.value.path().read_bytes() == (folder / name).read_bytes()
