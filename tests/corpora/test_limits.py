"""The stated limits: input at one is taken, and beyond it refused."""

import pytest
from spanref.corpora import Document, Span, SpanrefError, read_corpus
from spanref.corpora.jsonl import as_jsonl
from spanref.corpora.parsing.limits import MOST_CHARACTERS, MOST_NESTING, MOST_OUTPUT, MOST_SPANS
from spanref.formats import get_format
from spanref.harness import evaluate, roundtrip
from spanref.scorers import Generation
from spanref.scorers.stages import gold_generations


def nested(depth):
    return Document("d", "x" * 2 * depth, tuple(Span(n, 2 * depth - n, "A") for n in range(depth)))


@pytest.mark.parametrize(
    ("make", "most", "message"),
    [
        (lambda n: Document("d", "x" * n), MOST_CHARACTERS, "2,000,001 characters"),
        (lambda n: Document("d", "x", (Span(0, 1, "A"),) * n), MOST_SPANS, "100,001 spans"),
        (nested, MOST_NESTING, "201 spans over one character, and the limit is 200"),
    ],
)
def test_documents(write, make, most, message):
    assert read_corpus(write("a.jsonl", as_jsonl([make(most)]))) == [make(most)]
    with pytest.raises(SpanrefError, match=rf"a\.jsonl: document 'd' has {message}"):
        read_corpus(write("a.jsonl", as_jsonl([make(most + 1)])))
    with pytest.raises(SpanrefError, match=message):
        roundtrip([make(most + 1)], "tsv")


def test_an_output_too_long_is_refused():
    with pytest.raises(SpanrefError, match="over the limit of 20,000,000 characters: d"):
        evaluate([nested(1)], [Generation("d", "x" * (MOST_OUTPUT + 1))], "tsv")


@pytest.mark.parametrize("fmt", ["ixml", "tags", "brackets"])
def test_an_output_nested_too_deeply_is_invalid(fmt):
    assert roundtrip([nested(MOST_NESTING)], fmt).score.f1 == 1
    outputs = gold_generations([nested(MOST_NESTING + 1)], get_format(fmt), ("A",), None)
    found = evaluate([nested(1)], outputs, fmt)
    assert (found.rejections, found.traces[0].syntax_valid) == ({"nested too deeply": 1}, False)
