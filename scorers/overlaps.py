"""Diagnostics in which a prediction may also count by overlapping a gold span.

Spans pair one to one, exact matches first, so that their order never matters.
"""

from collections.abc import Callable, Collection, Iterable
from operator import attrgetter
from typing import Any, NamedTuple

from ..corpora import Span
from ..corpora.text.span_index import SpanIndex
from .counts import Counts, ratio

Sides = tuple[list[Span], list[Span]]

_by_end = attrgetter("end", "start", "label")


class Matches(NamedTuple):
    """Pairs that are not exact matches, under each way of making them."""

    overlap: int = 0
    same_offsets: int = 0
    overlap_after_offsets: int = 0
    same_label: int = 0
    overlap_after_label: int = 0


def matches(missed: Collection[Span], wrong: Collection[Span]) -> Matches:
    """Between the gold spans and the predicted ones that have no exact match."""
    if not (missed and wrong):
        return Matches()
    sides = sorted(missed, key=_by_end), sorted(wrong, key=_by_end)
    overlap, _ = _pair(sides, Span.overlaps)
    if not overlap or len({span.label for side in sides for span in side}) == 1:
        # With one label no two have the same offsets, and every overlap has the right label.
        return Matches(overlap=overlap, overlap_after_offsets=overlap, same_label=overlap)
    offsets, other_offsets = _pair(sides, lambda a, b: a.start == b.start and a.end == b.end)
    label, other_label = _pair(sides, lambda a, b: a.label == b.label and a.overlaps(b))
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


def _pair(sides: Sides, fits: Callable[[Span, Span], bool]) -> tuple[int, Sides]:
    """How many pairs, and what is left. The earliest end on both sides gives the most."""
    index, taken, unpaired = SpanIndex(sides[0]), set(), []
    for span in sides[1]:
        if free := [own for own in index.overlapping(span) if own not in taken and fits(own, span)]:
            taken.add(min(free, key=_by_end))
        else:
            unpaired.append(span)
    return len(taken), ([own for own in sides[0] if own not in taken], unpaired)
