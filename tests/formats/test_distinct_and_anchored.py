import pytest
from hypothesis import given
from spanref.corpora import Document, Query, Span, SpanrefError
from spanref.corpora.model import target_order
from spanref.formats import get_format
from spanref.formats.contexts import shortest_context
from spanref.grounders.words import word_edges
from spanref.harness import evaluate, roundtrip
from spanref.scorers import Generation
from support.documents import repetitive_documents


def marked(text, output, fmt="distinct", grounder=None):
    """The text of each candidate's place, with all that comes before it."""
    found = evaluated(text, output, fmt, grounder)
    spans = [item.span for item in found.traces[0].candidates]
    return [span and f"{text[: span.start]}[{text[span.start : span.end]}]" for span in spans]


def evaluated(text, output, fmt, grounder=None):
    generations = [Generation("d", output)]
    return evaluate([Document("d", text)], generations, fmt, grounder=grounder, labels=["A", "B"])


def target(text, *places, fmt="anchored"):
    spans = target_order(Span(*place, "A") for place in places)
    return get_format(fmt).serialise(Query("d", 0, text, ("A",)), spans)


def test_a_lenient_reading_keeps_the_context():
    answer = "Here:\n- flu \tA\t~ now"
    assert marked("flu then, flu now", answer, "anchored", "context+lenient") == ["flu then, [flu]"]


def test_distinct_writes_a_mention_once_for_each_label():
    spans = [Span(0, 3, "A"), Span(4, 7, "A"), Span(8, 11, "A"), Span(8, 11, "B")]
    written = get_format("distinct").serialise(Query("d", 0, "flu DMD flu", ("A", "B")), spans)
    assert written == "flu\tA\nDMD\tA\nflu\tB"


@pytest.mark.parametrize(
    ("text", "output", "expected"),
    [
        ("DM, DMD, DM-1", "DM\tA", ["[DM]", "DM, DMD, [DM]"]),
        ("DMD", "DM\tA", ["[DM]"]),
        ("a b, b", "b\tA\na b\tA", ["a b, [b]", "[a b]"]),
        ("a b, a b", "b\tA\na b\tA", ["a [b]", "[a b]", "a b, [a b]"]),
        ("a b c, b c", "a b c\tB\nb c\tA", ["[a b c]", "a b c, [b c]"]),
        ("a a", "a\tA\na\tB", ["[a]", "a [a]", "[a]", "a [a]"]),
        ("头痛，他头痛了", "头痛\tA", ["[头痛]", "头痛，他[头痛]"]),
        ("a", "z\tA", [None]),
    ],
    ids=[
        *("whole words", "inside a word if need be", "longer first", "nested once if need be"),
        *("across labels", "two labels", "no spaces", "absent"),
    ],
)
def test_longest_first(text, output, expected):
    assert marked(text, output) == expected


def test_a_repeated_item_of_distinct_is_one_duplicate():
    routes = evaluated("a a a", "a\tA\na\tA", "distinct").routes
    assert (routes["spurious"], routes["duplicate"]) == (3, 1)


def test_distinct_can_mark_too_much():
    score = roundtrip([Document("d", "no flu, then flu", (Span(13, 16, "A"),))], "distinct").score
    assert (score.precision, score.recall) == (0.5, 1)


@pytest.mark.parametrize(
    ("text", "place", "context"),
    [
        ("a flu b", (2, 5), ""),
        ("flu now, flu then", (9, 12), "\t~ then"),
        ("no flu now, the flu now, x", (3, 6), "\tno ~"),
        ("a flu x. b flu x. a flu y.", (2, 5), "\ta ~ x"),
        ("DMD and DM", (0, 2), "\t~D"),
        ("无头痛，有头痛，", (5, 7), "\t有~"),
        ("flu ~\nflu\tx", (0, 3), "\t~ \\~"),
        ("aaa", (1, 3), "\ta~"),
    ],
)
def test_anchored_writes_the_fewest_words(text, place, context):
    assert target(text, place) == f"{text[slice(*place)]}\tA{context}"


@given(repetitive_documents())
def test_anchored_recovers_every_span_by_its_context_alone(document):
    found = roundtrip([document], "anchored")
    assert found.traces[0].fully_parsed and not found.as_dict()["recovered"]
    assert [item.span for item in found.traces[0].candidates] == target_order(document.spans)


@given(repetitive_documents())
def test_no_context_of_fewer_words_would_do(document):
    text = document.text
    starts, ends = word_edges(text)
    for start, end, _ in document.spans:
        lefts = [start, *(at for at in reversed(starts) if at < start), 0]
        rights = [end, *(at for at in ends if at > end), len(text)]
        sizes = {
            (text[left:start], text[end:right]): before + after
            for before, left in reversed([*enumerate(lefts)])
            for after, right in reversed([*enumerate(rights)])
            if sum(text.startswith(text[left:right], at) for at in range(len(text))) == 1
        }
        assert sizes[shortest_context(text, start, end, None)] == min(sizes.values())


@pytest.mark.parametrize("copies", [[0], [1], [2], [0, 1, 2]])
def test_anchored_tells_apart_the_copies_of_a_whole_passage(copies):
    passage = "He had a fever and a cough all week. "
    spans = tuple(Span(9 + n * len(passage), 14 + n * len(passage), "A") for n in copies)
    assert roundtrip([Document("d", passage * 3, spans)], "anchored").score.f1 == 1


def test_the_amount_of_context_is_a_parameter():
    text = "a flu x. b flu x. a flu y."
    written = [target(text, (2, 5), fmt=f"anchored{{words: {n}}}") for n in (0, 1, 2)]
    assert written == ["flu\tA", "flu\tA\t~ x", "flu\tA\ta ~ x"]
    with pytest.raises(SpanrefError, match="words cannot be negative"):
        get_format("anchored{words: -1}")


@pytest.mark.parametrize("context", ["\t~ wrong", "\tno tilde", ""])
def test_a_context_that_chooses_nothing_falls_back_on_order_and_is_counted(context):
    text, output = "flu a, cold, flu b", f"cold\tA\nflu\tA{context}"
    assert marked(text, output, "anchored") == ["flu a, [cold]", "flu a, cold, [flu]"]
    assert evaluated(text, output, "anchored").as_dict()["recovered"] == {"order": 1}


def test_a_right_context_outranks_the_order_and_keeps_its_place():
    text = "flu a, flu b"
    assert marked(text, "flu\tA\t~ b\nflu\tA\t~ a", "anchored") == ["flu a, [flu]", "[flu]"]
    assert marked(text, "flu\tA\t~ z\nflu\tA\t~ a", "anchored") == ["flu a, [flu]", "[flu]"]


def test_miscopied_contexts_never_share_a_place():
    output = "b\tA\n" + "\n".join(f"a\tA\t~ {wrong}" for wrong in "xyz")
    assert marked("a a b", output, "anchored") == ["a a [b]", "[a]", "a [a]", None]
