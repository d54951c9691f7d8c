"""The spans of a document, by position."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate

from ..model import Span


class SpanIndex:
    def __init__(self, spans: Iterable[Span]) -> None:
        self._spans = sorted(spans)
        self._reach = [*accumulate([span.end for span in self._spans], max)]

    def overlapping(self, span: Span) -> list[Span]:
        first, last = bisect_right(self._reach, span.start), bisect_left(self._spans, (span.end,))
        near = [own for own in self._spans[first:last] if own.end > span.start]
        return [own for own in near if not (own.has_gaps or span.has_gaps) or own.overlaps(span)]
