"""report.html in headless Chromium, on planted outputs."""

import json
import os
import re
import shutil

import pytest
import yaml
from support.needs import needs_model
from support.sweeps import LIMIT, write_sweep

needs_model()
playwright = pytest.importorskip("playwright.sync_api")

from spanref.harness import report, run
from spanref.harness.engines import Completion
from spanref.harness.engines.transformers_engine import TransformersEngine

MARKUP = "</script><script>window.ran = 1</script><img src=x onerror='window.ran = 1'><!--"
# Each document's text, its gold, and what is planted as its tsv and its ojson.
DOCUMENTS = {
    "a-overlap": (
        "🤒 dolor lumbar agudo y tos",
        [(2, 7), (2, 14), (8, 20), (23, 26)],
        "dolor lumbar\tS\nlumbar agudo\tS\nagudo y\tS",
        [(2, 14, "dolor lumbar", "S"), (22, 25, "tos", "S"), (23, 26, "tos", "X")],
    ),
    "b-markup": (
        f"tos {MARKUP}",
        [(0, 3)],
        f"tos\tS\n{MARKUP}!\tS\n{MARKUP}",
        [(0, 3, "tos", "S")],
    ),
    "c-clean": ("asma", [(0, 4)], "asma\tS", [(0, 4, "asma", "S")]),
}


@pytest.fixture(scope="module")
def folder(roomy_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    lines = [
        {"id": name, "text": text, "spans": [{"start": s, "end": e, "label": "S"} for s, e in gold]}
        for name, (text, gold, _, _) in DOCUMENTS.items()
    ]
    (folder / "test.jsonl").write_text("\n".join(map(json.dumps, lines)))
    study = {
        "description": MARKUP,
        "tasks": {MARKUP: {"test": "test.jsonl"}},
        "models": [{"name": "planted", "path": str(roomy_model)}],
        "formats": ["tsv", "ojson"],
        "regimes": "zero-shot",
        "generation": {"engine": "transformers", "max_new_tokens": 9},
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study))
    keys = ("start", "end", "text", "label")
    outputs = iter(
        [
            [tsv for _, _, tsv, _ in DOCUMENTS.values()],
            [
                json.dumps({"entities": [dict(zip(keys, item, strict=True)) for item in items]})
                for *_, items in DOCUMENTS.values()
            ],
        ]
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            TransformersEngine,
            "generate",
            lambda *_: [{n: Completion(t, "stop", 1) for n, t in enumerate(next(outputs))}],
        )
        return run(folder / "study.yaml", out=folder / "out").folder


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and not os.environ.get("SPANREF_REQUIRE_BROWSER"):
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def visit(browser):
    """Opens a report, and fails the test if the page logs or fetches anything."""
    page, events = browser.new_page(offline=True), []
    page.set_default_timeout(20_000)
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error))
    page.on("request", lambda r: r.url.endswith("/report.html") or events.append(r.url))

    def visit(folder, tab="Documents"):
        page.goto((folder / "report.html").as_uri())
        page.get_by_role("link", name=tab).click()
        page.locator("nav a[aria-current]", has_text=tab).wait_for()
        return page

    yield visit
    page.close()
    assert events == []


def listed(page, side):
    return [row.split("\t") for row in page.locator(f"#side-{side} tr").all_inner_texts()]


def test_results_show_a_funnel_for_each_format_and_the_forest(visit, folder):
    page = visit(folder, "Results")
    assert page.locator("#documents").is_hidden()
    assert page.locator(".funnel h4").all_inner_texts() == ["tsv", "ojson"]
    assert page.locator(".funnel .figure").all_inner_texts()[:4] == ["66.7%"] * 2 + [
        "83.3%",
        "66.7%",
    ]
    band, zero, point = (
        page.locator(f".forest .{n}").bounding_box() for n in ("margin", "zero", "point")
    )
    assert band["x"] + band["width"] / 2 == pytest.approx(zero["x"], abs=1)
    # F1 is 8/11 against 6/9, and the band is 0.04 wide.
    expected = zero["x"] + (8 / 11 - 6 / 9) / 0.04 * band["width"]
    assert point["x"] + point["width"] / 2 == pytest.approx(expected, abs=2)


def test_two_runs_side_by_side_with_their_reasons(visit, folder):
    page = visit(folder)
    assert listed(page, "a") == [
        ["correct", "dolor lumbar", "S", "2–14", ""],
        ["correct", "lumbar agudo", "S", "8–20", ""],
        ["boundary", "agudo y", "S", "15–22", "both ends differ"],
        ["omitted", "dolor", "S", "2–7", ""],
        ["omitted", "tos", "S", "23–26", ""],
    ]
    assert listed(page, "b")[1][-1] == "its offsets select other text: 22–25 is “ to”"
    assert page.inner_text("#side-b .fault") == "item 3 rejected: label outside the task"
    assert page.inner_text("#side-a pre") == DOCUMENTS["a-overlap"][2]
    page.select_option("#run-b", label="nothing")
    assert page.inner_text("#side-b") == ""


def test_nested_and_crossing_spans_lie_on_their_characters(visit, folder):
    page = visit(folder)
    pieces = page.eval_on_selector_all(
        "#side-a .source span", "all => all.map(s => [s.textContent, s.title, s.style.background])"
    )
    assert "".join(text for text, _, _ in pieces) == DOCUMENTS["a-overlap"][0]
    titles = {text: title.split("\n") for text, title, _ in pieces}
    assert titles["dolor"] == ["gold: S 2–14", "omitted: S 2–7", "correct: S 2–14"]
    assert titles["lumbar"] == [
        "gold: S 2–14",
        "gold: S 8–20",
        "correct: S 2–14",
        "correct: S 8–20",
    ]
    [crossing] = [style for text, _, style in pieces if text == "lumbar"]
    green = [layer for layer in crossing.split("linear-gradient") if "0, 135, 108" in layer]
    assert len({layer.strip(", ") for layer in green}) == 2


def test_filters_narrow_the_documents_and_the_candidates(visit, folder):
    page = visit(folder)
    for choice, expected in [
        ("bad reference", ["a-overlap"]),
        ("omitted gold", ["a-overlap"]),
        ("a syntax or parse fault", ["a-overlap", "b-markup"]),
        ("different spans on the two sides", ["a-overlap"]),
        ("duplicate", []),
        ("absent", ["b-markup"]),
    ]:
        page.select_option("#filter", label=choice)
        assert page.locator("#document option").all_inner_texts() == expected
    assert ([row[0] for row in listed(page, "a")], listed(page, "b")) == (["absent"], [])
    page.select_option("#filter", label="anything")
    page.click("#next")
    assert page.inner_text("#position") == "3 of 3."
    assert page.is_disabled("#next")


def test_markup_in_a_document_or_an_output_stays_text(visit, folder):
    page = visit(folder)
    page.click("#next")
    assert page.inner_text("#side-a .source") == f"tos {MARKUP}"
    assert page.inner_text("#side-a pre").endswith(MARKUP)
    assert listed(page, "a")[1][1] == f"{MARKUP}!"
    assert page.inner_text("header p") == MARKUP
    assert page.evaluate("[window.ran, document.querySelectorAll('img:not(.curve)').length]") == [
        None,
        0,
    ]


def test_a_source_free_report_keeps_routes_and_no_text(visit, folder, tmp_path):
    copy = report(shutil.copytree(folder, tmp_path / "out"), source_free=True).folder
    content = (copy / "report.html").read_text("utf-8")
    assert [
        word for word in ("dolor", "lumbar", "asma", '"tos', " to\\u201d") if word in content
    ] == []
    page = visit(copy)
    assert listed(page, "b")[:2] == [
        ["correct", "", "S", "2–14", ""],
        ["bad reference", "", "S", "", "its offsets select other text"],
    ]
    assert page.locator("#documents pre, .source").count() == 0


def test_a_sample_says_that_it_is_one(visit, folder, tmp_path):
    page = visit(report(shutil.copytree(folder, tmp_path / "out"), browse=2).folder)
    assert page.inner_text("#position") == "1 of 2. The report holds a sample of 2 of 3."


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
