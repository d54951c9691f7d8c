import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching
from spanref.corpora import Document, Query, Span
from spanref.corpora.model import target_order
from spanref.corpora.windows import windows
from spanref.formats import get_format
from spanref.formats.base import queries_for
from spanref.grounders import get_grounder
from spanref.harness import audit, evaluate, list_formats, roundtrip
from spanref.scorers import Generation
from spanref.scorers.stages import evaluate_spans, gold_generations

LABELS = ("A", "B-é", "two words")
PAIRINGS = [(fmt["name"], name) for fmt in list_formats() for name in fmt["grounders"]]
AWKWARD = [
    *'\t\n\r\\"<>&. \u2028\x85\ufeff🤒İ',
    "\\n",
    "e\u0301",
    "tos",
    "tos ",
    "aa",
    ". A",
    *"[]|@#",
    " | A",
]
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=20).map("".join)


@st.composite
def documents(draw):
    """Every one has a nested, a crossing and a repeated span, and more at random."""
    word = draw(texts) + "xyz"
    before = draw(texts)
    text = before + word + draw(texts)
    spans = [(len(before), len(before) + len(word)), (len(text), len(text) + len(word))]
    end = len(text) + len(word)
    spans += [(end - 3, end - 1), (end - 2, end)]
    text += word + draw(texts)
    cuts = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    spans += draw(st.lists(cuts, max_size=6))
    return Document("d", text, tuple(Span(*span, draw(st.sampled_from(LABELS))) for span in spans))


def grounded(evaluation):
    return {item.span for item in evaluation.traces[0].candidates if item.span}


@given(documents())
def test_the_documents_are_as_hard_as_claimed(document):
    found = audit([document])
    assert found.nested and found.crossing


@pytest.mark.parametrize("fmt", ["ixml", "ojson", "ojson-explicit"])
@given(document=documents())
def test_positional_formats_recover_every_span(fmt, document):
    found = roundtrip([document], fmt)
    assert found.traces[0].fully_parsed
    assert grounded(found) == set(document.spans)


@pytest.mark.parametrize("fmt", ["tags", "brackets", "gpt-ner"])
@given(document=documents())
def test_nested_formats_lose_only_spans_that_cross(fmt, document):
    found = roundtrip([document], fmt)
    assert found.traces[0].fully_parsed
    assert grounded(found) <= set(document.spans)
    for lost in set(document.spans) - grounded(found):
        assert any(kept.start < lost.start < kept.end < lost.end for kept in grounded(found))


@given(documents())
def test_occjson_recovers_every_span_that_has_a_number(document):
    def numbered(span):
        matches = re.finditer(re.escape(document.text[span.start : span.end]), document.text)
        return any(match.start() == span.start for match in matches)

    assert grounded(roundtrip([document], "occjson")) == set(filter(numbered, document.spans))


@pytest.mark.parametrize("fmt", ["tsv", "mjson", "lines"])
@given(document=documents())
def test_lists_keep_every_mention_in_order(fmt, document):
    query, spans = Query("d", 0, document.text, LABELS), target_order(document.spans)
    parsed = get_format(fmt).parse(query, get_format(fmt).serialise(query, spans))
    assert parsed.fully_parsed
    assert [(item.mention, item.label) for item in parsed.candidates] == [
        (document.text[start:end], label) for start, end, label in spans
    ]


@given(texts, st.integers(1, 15))
def test_windows_are_short_in_order_and_lose_only_white_space(text, size):
    stretches = windows(text, size)
    assert stretches and all(0 <= end - start <= size for start, end in stretches)
    cuts = [0, *(cut for stretch in stretches for cut in stretch), len(text)]
    assert cuts == sorted(cuts)
    assert not "".join(text[a:b] for a, b in zip(cuts[::2], cuts[1::2], strict=True)).strip()


@pytest.mark.parametrize("fmt", ["ixml", "ojson"])
@given(document=documents(), size=st.integers(1, 30))
def test_windows_lose_exactly_the_spans_that_they_cut(fmt, document, size):
    stretches = windows(document.text, size)
    whole = {s for s in document.spans if any(a <= s.start and s.end <= b for a, b in stretches)}
    found = roundtrip([document], fmt, window=size)
    assert grounded(found) == whole
    assert found.score.fn == len(set(document.spans) - whole)


@given(documents(), st.sampled_from(PAIRINGS), st.none() | st.integers(5, 30), st.data())
def test_routes_sum_to_candidates_on_damaged_answers(document, pairing, window, data):
    fmt, grounder = pairing
    gold = tuple(span for span in document.spans if data.draw(st.booleans()))
    outputs, accepted = [], 0
    for generation, query in zip(
        gold_generations([document], get_format(fmt), LABELS, window),
        queries_for(document, get_format(fmt), LABELS, window),
        strict=True,
    ):
        output = generation.output
        if data.draw(st.booleans()):
            cut = data.draw(st.integers(0, len(output)))
            output = output[:cut] + data.draw(texts) + output[cut + 1 :]
        outputs.append(replace(generation, output=output))
        parsed = get_format(fmt).parse(query, output)
        if grounder in ("all", "longest-first"):
            located = get_grounder(grounder).ground(query, parsed.candidates, parsed.copy)
            accepted += sum(max(1, len(places)) for places in located)
        else:
            accepted += len(parsed.candidates)
    found = evaluate(
        [replace(document, spans=gold)],
        outputs,
        fmt,
        grounder=grounder,
        labels=LABELS,
        window=window,
    ).as_dict()
    routes = Counter(found["routes"])
    assert routes.total() == found["candidates"] == accepted
    assert routes["correct"] == found["tp"]
    wrong = ("wrong_label", "boundary", "wrong_occurrence", "spurious")
    assert sum(routes[route] for route in wrong) == found["fp"]
    assert found["omitted"] <= found["fn"] == len(set(gold)) - found["tp"]


@given(st.sampled_from(PAIRINGS), st.sampled_from(["", "+tolerant+suffix+lenient"]), st.text())
def test_arbitrary_output_is_scored(pairing, options, output):
    corpus = [Document("d", "tos", (Span(0, 3, "A"),))]
    score = evaluate(
        corpus, [Generation("d", output)], pairing[0], grounder=pairing[1] + options
    ).score
    assert score.tp + score.fn == 1


SMALL_SPANS = st.builds(
    lambda start, length, label: Span(start, start + length, label),
    st.integers(0, 12),
    st.integers(1, 7),
    st.sampled_from("AAB"),
)


@given(st.lists(SMALL_SPANS, max_size=8), st.lists(SMALL_SPANS, max_size=8))
def test_relaxed_pairs_are_a_largest_matching_after_the_exact_ones(gold, predicted):
    exact = set(gold) & set(predicted)
    left, right = (sorted(set(side) - exact) for side in (gold, predicted))
    graph = np.array([[g.label == p.label and g.overlaps(p) for p in right] for g in left], int)
    pairs = (maximum_bipartite_matching(csr_array(graph)) >= 0).sum() if graph.size else 0
    expected = (len(exact) + pairs, len(right) - pairs, len(left) - pairs)
    for step in (1, -1):
        document = Document("d", "x" * 20, tuple(gold[::step]))
        [trace] = evaluate_spans([document], {document.id: predicted[::step]}, "strict").traces
        assert trace.relaxed == expected
