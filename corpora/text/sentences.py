"""Documents as sentences of tokens, and how much of their gold a tag for each token can express."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

import regex

from ..model import Document, Span, under_policy
from ..windows import sentence_ends
from .span_index import SpanIndex

CAUSES = ("overlapping", "off_token_edges", "across_sentences")
WITH_GAPS = "with_gaps"
# Scripts that put no space between words get a token for each character.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_TOKEN = regex.compile(rf"[\w--[{UNSPACED}]]+|(?![\s\ufeff])\X", regex.VERSION1)


@dataclass(frozen=True)
class Sentence:
    """A sentence's words and its spans.

    `offsets` place each word in its document. `spans` count words, and never overlap.
    """

    words: list[str]
    offsets: list[tuple[int, int]]
    spans: list[Span] = field(default_factory=list)

    def in_document(self, spans: Iterable[Span]) -> list[Span]:
        return [Span(self.offsets[s.start][0], self.offsets[s.end - 1][1], s.label) for s in spans]


def sentences_of(document: Document) -> list[Sentence]:
    """With no gold, so that a tagger cannot see it. A corpus's own tokens are kept."""
    text, tokens = document.text, document.tokens
    if tokens is None:
        tokens, ends = [found.span() for found in _TOKEN.finditer(text)], sentence_ends(text)
    else:
        ends = [found.end() for found in regex.finditer("\n", text)]
    groups = ([*own] for _, own in groupby(tokens, lambda token: bisect_left(ends, token[1])))
    return [Sentence([text[start:end] for start, end in own], own) for own in groups]


def with_gold(
    document: Document, *, join_sentences: bool = False
) -> tuple[list[Sentence], Counter[str]]:
    """Also counts the spans left out, by cause. Of two that overlap, the longer is kept.

    `join_sentences` ends no sentence inside a span. That shows gold, so it is not for taggers.
    """
    sentences, lost = sentences_of(document), Counter[str]()
    if join_sentences:
        sentences = _joined_within_spans(sentences, under_policy(document.spans, "drop"))
    starts, ends = {}, {}
    for number, sentence in enumerate(sentences):
        for at, (start, end) in enumerate(sentence.offsets):
            starts[start], ends[end] = (number, at), (number, at + 1)
    for gold in sorted(set(document.spans), key=lambda s: (s.start - s.end, s)):
        if gold.has_gaps:
            lost[WITH_GAPS] += 1
            continue
        if gold.start not in starts or gold.end not in ends:
            lost["off_token_edges"] += 1
            continue
        (number, first), (last_number, after) = starts[gold.start], ends[gold.end]
        span, kept = Span(first, after, gold.label), sentences[number].spans
        if number != last_number:
            lost["across_sentences"] += 1
        elif any(map(span.overlaps, kept)):
            lost["overlapping"] += 1
        else:
            kept.append(span)
    for sentence in sentences:
        sentence.spans.sort()
    return sentences, lost


def _joined_within_spans(sentences: list[Sentence], spans: Sequence[Span]) -> list[Sentence]:
    index, joined = SpanIndex(spans), sentences[:1]
    for before, after in pairwise(sentences):
        last_end, next_start = before.offsets[-1][1], after.offsets[0][0]
        opening = index.overlapping(Span(next_start, next_start + 1, ""))
        if any(span.start < last_end for span in opening):
            joined[-1].words.extend(after.words)
            joined[-1].offsets.extend(after.offsets)
        else:
            joined.append(after)
    return joined


def inexpressible(corpus: Sequence[Document]) -> dict[str, int]:
    lost = sum((with_gold(document)[1] for document in corpus), Counter[str]())
    return by_cause(lost)


def by_cause(lost: Counter[str]) -> dict[str, int]:
    """Gaps are named only for a corpus that has any."""
    return dict.fromkeys(CAUSES, 0) | +lost
