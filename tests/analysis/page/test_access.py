"""By keyboard alone, on a narrow screen, in the dark, and without telling colours apart."""

import pytest
from spanref.analysis.figures.stages import ROUTE_STYLES
from spanref.harness import run
from support.pages import CUT_OFF, OFF_SCREEN, listed, open_tab, write_planted_study
from support.reports import real_figures

NARROW, WIDE = {"width": 390, "height": 800}, {"width": 1280, "height": 800}
TABS = ("Findings", "Tables", "Results", "Documents", "Methods")


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Two systems, one with a very long name, and a declared table."""
    folder = tmp_path_factory.mktemp("crowded")
    imported = [
        {"path": f"{fmt}.jsonl", "system": system, "format": fmt}
        for system in ("short", "organisation/" + "Long_name_" * 15)
        for fmt in ("tsv", "ojson")
    ]
    tables = {"ours": {"measures": ["f1"], "across": ["system"]}}
    study = write_planted_study(folder, imported=imported, tables=tables)
    # matplotlib warns when names leave its plots no room.
    with real_figures(), pytest.MonkeyPatch.context() as patch:
        patch.setattr("matplotlib._api.warn_external", pytest.fail)
        return run(study, out=folder / "out").folder


def every_tab(page):
    for tab in TABS:
        open_tab(page, tab)
        for summary in page.locator("section:not([hidden]) details[id] > summary").all():
            summary.dispatch_event("click")
        yield tab


def test_nothing_is_cut_off_on_a_narrow_screen(visit, crowded):
    page = visit(crowded, viewport=NARROW)
    for tab in every_tab(page):
        assert page.evaluate(CUT_OFF) == [], tab
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, tab


@pytest.mark.parametrize(("scheme", "screen"), [("light", WIDE), ("dark", NARROW)])
def test_an_accessibility_checker_finds_nothing_serious(visit, crowded, scheme, screen):
    checker = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    page = visit(crowded, viewport=screen, color_scheme=scheme, bypass_csp=True)
    paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (paper == "rgb(255, 255, 255)") == (scheme == "light")
    for tab in every_tab(page):
        found = checker.run(page).response["violations"]
        serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
        assert [(fault["id"], fault["nodes"][0]["html"]) for fault in serious] == [], tab


def test_from_a_finding_to_a_span_by_keyboard_alone(visit, folder):
    page = visit(folder, address="#")

    def tab_to(selector, text=""):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus", has_text=text).count():
                return
        pytest.fail(f"the keyboard does not reach {selector}")

    tab_to(".findings a", "Documents")
    page.keyboard.press("Enter")
    page.locator("#documents:focus").wait_for()
    tab_to("#filter")
    page.keyboard.press("ArrowUp")
    tab_to("#search")
    page.keyboard.type("o")
    page.keyboard.press("Enter")
    tab_to("#next")
    page.keyboard.press("Enter")
    assert page.input_value("#document") == "b-markup" and page.locator("#next:focus").count()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Space")
    tab_to("#side-a .candidates button")
    assert listed(page, "a")[0][:2] == ["boundary", "agudo y"]
    assert "".join(page.locator("#side-a .pointed").all_text_contents()) == "agudo y"


def test_names_and_figures_are_on_a_narrow_screen_together(visit, crowded):
    page = visit(crowded, viewport=NARROW)
    for tab in every_tab(page):
        assert page.evaluate(OFF_SCREEN) == [], tab


def test_back_returns_to_the_row_that_was_left(visit, crowded):
    page = visit(crowded, address="#part-1?open=part-1-routes", viewport=NARROW)
    link = page.locator("#part-1-routes td a").last
    link.scroll_into_view_if_needed()
    top = link.bounding_box()["y"]
    link.click()
    page.locator("#documents").wait_for()
    page.go_back()
    page.locator("#part-1-routes td a:focus").wait_for()
    assert link.bounding_box()["y"] == pytest.approx(top, abs=2)


def test_routes_differ_in_more_than_colour(visit, folder):
    for cue in ("symbol", "hatch"):
        assert len({getattr(style, cue) for style in ROUTE_STYLES.values()}) == len(ROUTE_STYLES)
    symbols = "all => all.map(node => getComputedStyle(node, '::before').content)"
    assert visit(folder).eval_on_selector_all("#side-a .source i", symbols) == ['"✓"', '"✓"', '"↔"']
