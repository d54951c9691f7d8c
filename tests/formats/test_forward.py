"""What the constraint `forward` allows."""

import random

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from spanref.corpora import Query
from spanref.corpora.model import target_order
from spanref.formats import get_format
from spanref.harness import evaluate, roundtrip
from spanref.harness.prompting.grammars import conforms, random_output
from spanref.scorers import Generation
from support.documents import LABELS, repetitive_documents

LISTS = [
    *("tsv", "lines", "mjson", "gjson", "occjson"),
    *("distinct", "anchored", "anchored{words: 0}", "anchored{words: 1}"),
]


def forward(fmt, text):
    return get_format(fmt).forward_grammar(Query("d", 0, text, LABELS))


@pytest.mark.slow
@pytest.mark.parametrize("fmt", LISTS)
@given(document=repetitive_documents())
def test_it_allows_every_gold_target_that_grounds(fmt, document):
    query = Query("d", 0, document.text, LABELS)
    target = get_format(fmt).serialise(query, target_order(document.spans))
    grounds = not roundtrip([document], fmt, labels=LABELS).traces[0].ungrounded
    assert conforms(forward(fmt, document.text), target) == grounds
    assert grounds or get_format(fmt).grounder == "count-matched"


@pytest.mark.slow
@pytest.mark.parametrize("fmt", LISTS)
@settings(max_examples=50)
@given(document=repetitive_documents(), seed=st.integers(0, 999))
def test_no_walk_meets_a_dead_end_and_every_candidate_grounds(fmt, document, seed):
    output = random_output(forward(fmt, document.text), random.Random(seed), '\t\n",')
    assume(output is not None)
    is_counted = get_format(fmt).grounder == "count-matched"
    for grounder in [None, "ordered"] if is_counted else [None]:
        generations = [Generation("d", output)]
        found = evaluate([document], generations, fmt, grounder=grounder, labels=LABELS)
        assert found.traces[0].fully_parsed and not found.traces[0].ungrounded
        # With its context cut short, an item may be grounded in the place that another meant.
        assert not found.routes["duplicate"] or "words" in fmt


@pytest.mark.parametrize(
    ("fmt", "output", "is_allowed"),
    [
        ("tsv", "flu\tA\ncold\tA\nflu\tA", True),
        ("tsv", "flu\tA\nflu\tA\nflu\tA", False),
        ("tsv", "flu\tA\nflu\tA\ncold\tA", False),
        ("tsv", "cold\tA\ncold\tA B", False),
        ("tsv", "mumps\tA", False),
        ("tsv", "flu\tC", False),
        ("distinct", "cold\tA\nflu a\tA\ncold\tA B", True),
        ("distinct", "flu\tA\nflu\tA", False),
        ("anchored", "flu\tA\t~ a\ncold\tA\ncold\tA B\nflu\tA\t~ b", True),
        ("anchored", "flu\tA\t~ b\ncold\tA", False),
        ("anchored", "flu\tA\t~ z", False),
        ("anchored", "flu\tA", False),
        ("gjson", '{"A":["cold"],"A B":["flu a"]}', True),
        ("gjson", '{"A":["cold","flu a"],"A B":[]}', False),
    ],
)
def test_an_item_needs_a_free_place_ahead(fmt, output, is_allowed):
    assert conforms(forward(fmt, "flu a, cold, flu b"), output) == is_allowed


def test_a_list_that_has_used_up_its_text_can_only_end():
    grammar = forward("distinct", "a")
    assert conforms(grammar, "a\tA\n", finished=False)
    assert not conforms(grammar, "a\tA\na\tA B\n", finished=False)


def test_a_copy_keeps_to_its_source_and_offsets_have_no_such_constraint():
    query = Query("d", 0, "flu", LABELS)
    assert forward("brackets", "flu") == get_format("brackets").grammar(query, "source")
    assert forward("ojson", "flu") is None
