"""Diagnostics in which a prediction may also count by overlapping a gold span.

Spans pair one to one, exact matches first, so that their order never matters.
"""

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any, NamedTuple

from ..corpora import Span
from ..corpora.text.span_index import SpanIndex
from .counts import Counts, ratio

Fits = Callable[[Span, Span], bool]
Sides = tuple[set[Span], set[Span]]

_by_end = attrgetter("end", "start", "label")


class Matches(NamedTuple):
    """Pairs that are not exact matches, under each way of making them."""

    overlap: int = 0
    same_offsets: int = 0
    overlap_after_offsets: int = 0
    same_label: int = 0
    overlap_after_label: int = 0


def matches(missed: set[Span], wrong: set[Span]) -> Matches:
    """Between the gold spans and the predicted ones that have no exact match."""
    if not (missed and wrong):
        return Matches()
    sides = missed, wrong
    overlap, _ = _pair(sides, Span.overlaps)
    if not overlap or len({span.label for side in sides for span in side}) == 1:
        # With one label no two have the same offsets, and every overlap has the right label.
        return Matches(overlap=overlap, overlap_after_offsets=overlap, same_label=overlap)
    offsets, other_offsets = _pair(sides, same_offsets)
    label, other_label = _pair(sides, same_label)
    after_offsets = _pair(other_offsets, Span.overlaps)[0] if offsets else overlap
    return Matches(overlap, offsets, after_offsets, label, _pair(other_label, Span.overlaps)[0])


def relaxed(counts: Counts, found: Matches) -> Counts:
    pairs = found.same_label
    return Counts(counts.tp + pairs, counts.fp - pairs, counts.fn - pairs)


def breakdown(counts: Counts, found: Iterable[Matches]) -> dict[str, dict[str, Any]]:
    """The four schemes of SemEval-2013 task 9. A partial match earns half."""
    pairs = Matches(*map(sum, zip(Matches(), *found, strict=True)))

    def scheme(correct: int, incorrect: int, partial: int = 0) -> dict[str, Any]:
        credit, paired = counts.tp + correct + partial / 2, correct + incorrect + partial
        predicted, gold = counts.tp + counts.fp, counts.tp + counts.fn
        return {
            "correct": counts.tp + correct,
            "incorrect": incorrect,
            "partial": partial,
            "missed": counts.fn - paired,
            "spurious": counts.fp - paired,
            "precision": ratio(credit, predicted),
            "recall": ratio(credit, gold),
            "f1": ratio(2 * credit, predicted + gold),
        }

    return {
        "strict": scheme(0, pairs.overlap),
        "exact": scheme(pairs.same_offsets, pairs.overlap_after_offsets),
        "partial": scheme(pairs.same_offsets, 0, pairs.overlap_after_offsets),
        "type": scheme(pairs.same_label, pairs.overlap_after_label),
    }


def paired(gold: Iterable[Span], wrong: Iterable[Span], fits: Fits) -> dict[Span, Span]:
    """Gold spans, each with one that overlaps it. Taking the earliest ends gives the most."""
    index, pairs = SpanIndex(gold), {}
    for span in sorted(wrong, key=_by_end):
        if free := [own for own in index.overlapping(span) if own not in pairs and fits(own, span)]:
            pairs[min(free, key=_by_end)] = span
    return pairs


def same_offsets(a: Span, b: Span) -> bool:
    return a.start == b.start and a.end == b.end and a.fragments == b.fragments


def same_label(a: Span, b: Span) -> bool:
    return a.label == b.label


def _pair(sides: Sides, fits: Fits) -> tuple[int, Sides]:
    """How many pairs, and what is left."""
    pairs = paired(*sides, fits)
    return len(pairs), (sides[0] - pairs.keys(), sides[1] - {*pairs.values()})
