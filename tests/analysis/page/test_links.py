"""Each count in a report of several models and seeds opens exactly what it counts."""

import re

import pytest
from spanref.harness import run
from support.faulty_study import write_faulty_study
from support.pages import listed
from support.reports import real_figures

# For each link with a count: what it says, its text, and what the browser then finds.
FOLLOW = """() => [...document.querySelectorAll("main a[href^='#documents']")].flatMap((link) => {
    const title = link.getAttribute("title") ?? link.querySelector("title")?.textContent;
    const [address, said] = [link.getAttribute("href"), title?.split(": ").pop()];
    if (!/^\\d+ [a-z]/.test(said)) return [];
    history.replaceState(null, "", address);
    showAddress();
    const text = link.closest("td") ? link.textContent : "";
    return [[address, said, text, byId("found").textContent, byId("filter").value]];
})"""


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faulty")
    with real_figures():
        return run(write_faulty_study(folder), out=folder / "out").folder


def test_every_link_finds_the_count_that_it_left(visit, faulty):
    page = visit(faulty)
    followed = page.evaluate(FOLLOW)
    for address, said, text, found, _ in followed:
        count = " ".join(said.split()[:2])
        assert found.partition(": ")[2].startswith(count), address
        if shown := re.fullmatch(r"(\d+)|.* \((\d+)\)", text):
            assert (shown[1] or shown[2]) == count.split()[0], address
    filters = {*page.eval_on_selector_all("#filter option", "all => all.map(o => o.value)")}
    assert filters - {shown for *_, shown in followed} == {"any", "error", "differs", "duplicate"}


def test_each_part_of_a_bar_leads_to_its_spans(visit, faulty):
    page = visit(faulty, "Findings")
    part = page.locator(
        ".f1-lost a", has_text=re.compile("tags with tag-position · b, grounding")
    ).first
    part.locator("path").click()
    page.locator("#documents").wait_for()
    assert page.inner_text("#run-a option:checked").startswith("b · ")
    assert "gold: misplaced" in {row[0] for row in listed(page, "a")}


@pytest.mark.parametrize(
    ("run_name", "show", "words"),
    [
        ("tsv", "wrong label", "the gold label is "),
        ("tsv", "absent", "the source is the window "),
        ("ojson", "a rejected item", r"item \d rejected: [a-z ]+: “.+”"),
        ("ojson", "invalid syntax", r"invalid syntax: .*char \d+"),
    ],
)
def test_a_fault_says_what_and_where(visit, faulty, run_name, show, words):
    page = visit(faulty)
    names = page.locator("#run-a option").all_inner_texts()
    page.select_option("#run-b", label="nothing")
    page.select_option("#filter", label=show)
    shown = ""
    for name in (name for name in names if run_name in name):
        page.select_option("#run-a", label=name)
        shown += page.inner_text("#side-a")
    assert re.search(words, shown)


def test_the_other_side_keeps_its_candidates_under_a_filter_for_faults(visit, faulty):
    page = visit(faulty)
    whole = {}
    for show in ("anything", "a syntax or parse fault"):
        page.select_option("#filter", label=show)
        for name in page.locator("#document option").all_inner_texts():
            page.select_option("#document", name)
            assert whole.setdefault(name, sides := [listed(page, side) for side in "ab"]) == sides


def test_a_search_knows_the_sources_spelling_and_the_models(visit, faulty):
    page = visit(faulty)
    names = page.locator("#run-a option").all_inner_texts()
    page.select_option("#filter", label="any candidate")
    page.fill("#search", '"Oslo"')
    written = set()
    for name in (name for name in names if "+case" in name):
        page.select_option("#run-a", label=name)
        for document in page.locator("#document option").all_inner_texts():
            page.select_option("#document", document)
            written |= {row[1] for row in listed(page, "a")}
    assert written == {"Oslo", "OSLO"}


def test_arabic_runs_from_the_right_and_an_ignored_span_says_so(visit, faulty):
    page = visit(faulty)
    page.select_option("#corpus", label="u · test")
    page.select_option("#document", "arabic")
    assert page.evaluate("getComputedStyle(document.querySelector('.source')).direction") == "rtl"
    page.fill("#search", "ignored")
    page.click("#matching-runs summary")
    page.locator("#matching-runs tr", has_text=re.compile("[1-9]$")).first.locator("a").click()
    page.locator("#side-a td", has_text="the protocol scores no document without gold").wait_for()
    assert page.input_value("#document") == "no-gold"
