"""report.html in headless Chromium."""

import pytest
from spanref.harness import run
from support.needs import needs_program, skip_if_fast
from support.pages import open_tab, write_planted_study
from support.reports import real_figures


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    with real_figures():
        return run(write_planted_study(folder), out=folder / "out").folder


@pytest.fixture(scope="module")
def browser():
    skip_if_fast("it drives a browser")
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = needs_program("chromium", "chromium-browser")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def visit(browser):
    """Opens a report, and fails the test if the page logs or fetches anything."""
    pages, events = [], []

    def visit(folder, tab="Documents", address="", **screen):
        pages.append(page := browser.new_page(offline=True, **screen))
        page.set_default_timeout(20_000)
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error))
        page.on("request", lambda r: "/report.html" in r.url or events.append(r.url))
        page.goto((folder / "report.html").as_uri() + address)
        if not address:
            open_tab(page, tab)
        return page

    yield visit
    for page in pages:
        page.close()
    assert events == []
