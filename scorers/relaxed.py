"""The relaxed diagnostic: a prediction may also count by overlapping a gold span of its label."""

from collections.abc import Collection

from ..corpora import Document, Span
from .counts import Counts, Protocol, count, is_scored


def relaxed_count(document: Document, predicted: Collection[Span], protocol: Protocol) -> Counts:
    """One to one: exact matches first, then as many overlapping pairs as can be made."""
    tp, fp, fn = count(document, predicted, protocol)
    if not is_scored(document, protocol):
        return Counts()
    gold, distinct = set(document.spans), set(predicted)
    free = sorted(gold - distinct, key=_by_end)
    pairs = 0
    # Taking the earliest end on both sides gives a largest matching of intervals.
    for span in sorted(distinct - gold, key=_by_end):
        if partner := next((g for g in free if g.label == span.label and g.overlaps(span)), None):
            free.remove(partner)
            pairs += 1
    return Counts(tp + pairs, fp - pairs, fn - pairs)


def _by_end(span: Span) -> tuple[int, Span]:
    return span.end, span
