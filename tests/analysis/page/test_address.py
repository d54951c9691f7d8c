"""The whole view is in the address."""

from support.pages import documents, open_tab

CONTROLS = ("#run-a", "#run-b", "#filter", "#search", "#within", "#order", "#document")


def view(page):
    return [*map(page.input_value, CONTROLS), page.inner_text("#documents")]


def test_a_reload_and_a_sent_link_show_the_same_view(visit, folder):
    page = visit(folder)
    first = view(page)
    page.select_option("#run-a", label="ojson")
    page.select_option("#run-b", label="tsv")
    page.fill("#search", "tos")
    page.select_option("#within", label="mentions")
    page.select_option("#order", label="most errors first")
    page.click("#matching-runs summary")
    page.click("#next")
    chosen = view(page)
    assert chosen != first and page.input_value("#document") == "b-markup"
    assert view(visit(folder, address=f"#{page.url.partition('#')[2]}")) == chosen
    page.reload()
    assert view(page) == chosen
    open_tab(page, "Methods")
    open_tab(page, "Documents")
    assert view(page) == chosen


def test_back_and_forward_keep_the_controls_and_the_page_together(visit, folder):
    page = visit(folder)
    seen = [view(page)]
    for step in (
        lambda: page.select_option("#run-a", label="ojson"),
        lambda: page.select_option("#filter", label="omitted gold"),
        lambda: page.locator("#search").press_sequentially("dolor"),
    ):
        step()
        seen.append(view(page))
    page.goto((folder / "report.html").as_uri() + "?elsewhere")
    for expected in reversed(seen):
        page.go_back()
        assert view(page) == expected
    page.go_forward()
    assert view(page) == seen[1]


def test_an_address_from_another_report_says_what_it_lacks(visit, folder):
    page = visit(folder, address="#documents?run=0123456789&document=z&show=%3Cb%3E&sort=%25")
    assert "names a run and a document that this report does not hold" in page.inner_text("#stale")
    assert len(documents(page)) == 3
