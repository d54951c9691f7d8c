"""Why an item is rejected, labels that a format cannot write, and tables."""

import pytest
from spanref.corpora import Document, Query, Span, SpanrefError
from spanref.formats import get_format
from spanref.formats.labels import check_labels
from spanref.harness import evaluate, list_formats, roundtrip
from spanref.scorers import Generation

QUERY = Query("d", 0, "1 flu | a cold", ("D", "PER"))


@pytest.mark.parametrize(
    ("fmt", "output", "reason", "syntax_valid"),
    [
        ("lines", "flu (D)  ", "spaces after the label", False),
        ("lines", "flu (D).", "text after the parentheses", False),
        ("lines", "flu(D)", "no space before the label", False),
        ("lines", "(D)", "no mention", False),
        ("lines", "flu D", "no label in parentheses", False),
        ("lines", "flu ( D )", "spaces around the label", True),
        ("tsv", "flu\tD ", "spaces around the label", True),
        ("tsv", "flu\td", "label in another case", True),
        ("tsv", "flu\tX", "label outside the task", True),
        ("tags", "<D>flu</PER>", "start and end markers differ in label", False),
        ("tags", "<D>flu", "a marker has no partner", False),
    ],
)
def test_a_rejection_states_its_true_reason(fmt, output, reason, syntax_valid):
    parsed = get_format(fmt).parse(QUERY, output)
    assert (parsed.rejections, parsed.candidates) == ((reason,), ())
    assert parsed.syntax_valid == syntax_valid


@pytest.mark.parametrize(
    "label", ["/person/artist", "a/b", "a|b", "x (y)", "a\tb", '"q"', "<a>", "-"]
)
@pytest.mark.parametrize("fmt", [fmt["name"] for fmt in list_formats()])
def test_a_label_is_either_refused_or_comes_back(fmt, label):
    corpus = [Document("d", "Con tos y sed.", (Span(4, 7, label), Span(10, 13, "B")))]
    try:
        assert roundtrip(corpus, fmt).score.f1 == 1
    except SpanrefError as error:
        assert f"cannot write and read back the label {label!r}" in str(error)


def test_only_a_label_that_is_lost_is_refused():
    check_labels(get_format("tags"), ["a/b", "body part"])
    with pytest.raises(SpanrefError, match="the label '/person'\\. Rename"):
        evaluate([Document("d", "a", (Span(0, 1, "/person"),))], [Generation("d", "a")], "tags")


@pytest.mark.parametrize("fmt", ["lines", "tsv"])
@pytest.mark.parametrize(
    "table",
    [
        "| Mention | Label |\n|---|---|\n| flu | D |\n| a cold | PER |",
        "Here:\n\n# | Type | Text | Note\n:- | :-: | -: | -\n1 | D | flu | mild\n2 | PER | a cold",
        "| **flu** | `D` |\n| a cold | PER |\nThat is all.",
    ],
)
def test_the_lenient_reading_takes_a_table(fmt, table):
    parsed = get_format(fmt).parse_leniently(QUERY, table)
    assert [(c.mention, c.label) for c in parsed.candidates] == [("flu", "D"), ("a cold", "PER")]
    assert parsed.fully_parsed and not get_format(fmt).parse(QUERY, table).fully_parsed


def test_a_row_is_read_without_its_markup_or_is_rejected():
    table = "No. | Mention\n--- | ---\n1 | flu (D)\n2 | a cold (PER)"
    lines, tsv = (get_format(fmt).parse_leniently(QUERY, table) for fmt in ("lines", "tsv"))
    assert [candidate.mention for candidate in lines.candidates] == ["flu", "a cold"]
    assert (tsv.candidates, len(tsv.rejections)) == ((), 2)


def test_a_bar_in_a_mention_makes_no_table():
    [found] = get_format("lines").parse_leniently(QUERY, "flu | a cold (D)").candidates
    assert found.mention == "flu | a cold"
