"""The document browser: what it draws, filters and finds."""

import shutil

import pytest
from spanref.harness import report, run
from support.pages import DOCUMENTS, MARKUP, documents, listed


def test_two_runs_side_by_side_with_their_reasons(visit, folder):
    page = visit(folder)
    assert listed(page, "a") == [
        ["correct", "dolor lumbar", "S", "2–14", ""],
        ["correct", "lumbar agudo", "S", "8–20", ""],
        ["boundary", "agudo y", "S", "15–22", "both ends differ"],
        ["gold: missed", "dolor", "S", "2–7", ""],
        ["gold: missed", "tos", "S", "23–26", ""],
    ]
    assert listed(page, "b")[1][-1] == "its offsets select other text: 22–25 is “ to”"
    assert page.inner_text("#side-b .fault") == "item 3 rejected: label outside the task: “tos (X)”"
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
    assert titles["dolor"] == ["gold: found, S 2–14", "gold: missed, S 2–7", "correct, S 2–14"]
    assert titles["lumbar"] == [
        "gold: found, S 2–14",
        "gold: found, S 8–20",
        "correct, S 2–14",
        "correct, S 8–20",
    ]
    [crossing] = [style for text, _, style in pieces if text == "lumbar"]
    green = [layer for layer in crossing.split("linear-gradient") if "--correct" in layer]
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
        assert documents(page) == expected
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
    assert page.evaluate("[window.ran, document.querySelectorAll('img').length]") == [
        None,
        0,
    ]


def test_a_source_free_report_keeps_routes_and_no_text(visit, folder, tmp_path):
    copy = report(shutil.copytree(folder, tmp_path / "out"), source_free=True).folder
    content = (copy / "report.html").read_text("utf-8")
    assert [
        word
        for word in ("dolor", "lumbar", "asma", '"tos', " to\\u201d", "%22tos")
        if word in content
    ] == []
    page = visit(copy)
    assert listed(page, "b")[:2] == [
        ["correct", "", "S", "2–14", ""],
        ["bad reference", "", "S", "", "its offsets select other text"],
    ]
    assert page.locator("#documents pre, .source").count() == 0
    page.fill("#search", "dolor")
    assert documents(page) == []
    assert "source-free, so it holds no mention" in page.inner_text("#found")


def test_a_sample_says_that_it_is_one_beside_every_count(visit, folder, tmp_path):
    page = visit(report(shutil.copytree(folder, tmp_path / "out"), browse=2).folder)
    assert page.inner_text("#position") == "1 of 2. The report holds a sample of 2 of 3."
    assert page.inner_text("#found").count("in the sample of 2 of 3 documents") == 2
    for fold in ("#matching-documents", "#matching-runs"):
        page.click(f"{fold} summary")
        assert "in the sample of 2 of 3" in page.inner_text(f"{fold} caption")
    assert "their links lead to a sample" in page.text_content("#part-1-routes")


@pytest.mark.parametrize(
    ("search", "within", "show", "expected", "routes"),
    [
        ("TOS", "mentions", "anything", ["a-overlap", "b-markup"], ["gold: missed"]),
        ("tos", "mentions", "any error", ["a-overlap"], ["gold: missed"]),
        ("dolor", "everything", "anything", ["a-overlap"], ["correct", "gold: missed"]),
        ('"dolor"', "everything", "anything", ["a-overlap"], ["gold: missed"]),
        ("both ends", "reasons and faults", "anything", ["a-overlap"], ["boundary"]),
        ("not two fields", "everything", "anything", ["b-markup"], []),
        ("tos (X)", "mentions", "anything", ["a-overlap"], []),
        ("clean", "document ids", "anything", ["c-clean"], ["correct"]),
        ("clean", "mentions", "anything", [], []),
        ('"S"', "labels", "absent", ["b-markup"], ["absent"]),
        ("onerror=", "everything", "anything", ["b-markup"], ["absent"]),
    ],
)
def test_search(visit, folder, search, within, show, expected, routes):
    page = visit(folder)
    page.select_option("#within", label=within)
    page.select_option("#filter", label=show)
    page.fill("#search", search)
    assert (documents(page), [row[0] for row in listed(page, "a")]) == (expected, routes)


def test_a_search_finds_gold_that_a_candidate_came_near(visit, folder):
    page = visit(folder)
    page.fill("#search", '"lumbar agudo"')
    assert [[row[0] for row in listed(page, side)] for side in "ab"] == [
        ["correct"],
        ["gold: missed"],
    ]
    page.select_option("#filter", label="any gold not found")
    assert page.inner_text("#found") == (
        "tsv: 0 spans in 0 documents. ojson: 1 span in 1 document."
    )


def test_documents_come_in_the_order_of_their_errors_or_of_the_difference(visit, write, tmp_path):
    def lines(*ends):
        return [
            {
                "id": name,
                "text": "abcd",
                "spans": [{"start": 0, "end": e, "label": "S"} for e in own],
            }
            for name, own in zip("xyz", ends, strict=True)
        ]

    write("gold.jsonl", lines([1], [1], [1]))
    write("a.jsonl", lines([1], [2, 3], [1, 2]))
    write("b.jsonl", lines([1], [2, 3], [3, 4]))
    imported = "[{predictions: a.jsonl, system: a}, {predictions: b.jsonl, system: b}]"
    study = write("s.yaml", f"tasks: {{t: {{test: gold.jsonl}}}}\nimported: {imported}")
    page = visit(run(study, out=tmp_path / "out").folder)
    page.select_option("#order", label="most errors first")
    assert documents(page) == ["y", "z", "x"]
    page.select_option("#order", label="largest difference first")
    page.click("#matching-documents summary")
    assert page.locator("#matching-documents tbody tr").first.inner_text() == "z\t2\t1\t3\t4"
    page.locator("#matching-documents").get_by_role("link", name="y").click()
    page.get_by_text("3 of 3.").wait_for()


def test_a_span_with_gaps_lies_on_its_fragments(visit, write, tmp_path):
    span = {"start": 0, "end": 22, "label": "S", "fragments": [[0, 7], [18, 22]]}
    write("test.jsonl", [{"id": "d", "text": "pain in elbow and knee", "spans": [span]}])
    write("g.jsonl", [{"id": "d", "output": "pain in elbow and knee\tS\npain … knee\tS"}])
    study = "tasks: {t: {test: test.jsonl}}\nformats: tsv\n"
    study += "imported: [{path: g.jsonl, system: m, format: tsv}]"
    page = visit(run(write("study.yaml", study), out=tmp_path / "out").folder)
    assert listed(page, "a") == [
        ["boundary", "pain in elbow and knee", "S", "0–22", "its gaps differ"],
        ["boundary", "pain … knee", "S", "0–4, 18–22", "its gaps differ"],
        ["gold: boundary", "pain in … knee", "S", "0–7, 18–22", ""],
    ]
    titles = page.eval_on_selector_all("#side-a .source span", "all => all.map(s => s.title)")
    assert ["gold" in title for title in titles] == [True, True, False, True]


def test_confidence_is_shown_and_orders_the_documents(visit, write, tmp_path):
    def line(name, right, wrong):
        return {
            "id": name,
            "text": "tos y asma",
            "spans": [[0, 3, "S", right], [6, 10, "S", wrong]],
        }

    write("test.jsonl", [{"id": n, "text": "tos y asma", "spans": [[0, 3, "S"]]} for n in "abc"])
    write("spans.jsonl", [line("a", 0.99, 0.5), line("b", 0.8, 0.9), line("c", 0.0, 0.6)])
    study = "{tasks: {t: {test: test.jsonl}}, imported: {system: s, predictions: spans.jsonl}}"
    page = visit(run(write("study.yaml", study), out=tmp_path / "out").folder)
    assert [row[-1] for row in listed(page, "a")] == ["confidence 0.99", "confidence 0.5"]
    for order, expected in (("most confident error", "bca"), ("least confident span", "cab")):
        page.select_option("#order", label=f"{order} first")
        assert documents(page) == [*expected]
