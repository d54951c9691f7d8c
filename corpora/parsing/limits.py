"""The sizes beyond which input is refused. Each is far above real use."""

from heapq import heappop, heappush

from ..errors import SpanrefError
from ..model import Document

MOST_CHARACTERS = 2_000_000
MOST_SPANS = 100_000
MOST_NESTING = 200
MOST_OUTPUT = 20_000_000


def check_size(document: Document, place: object) -> None:
    def refuse(count: int, what: str, most: int) -> None:
        if count > most:
            raise SpanrefError(
                f"{place}: document {document.id!r} has {count:,} {what}, and the limit is {most:,}"
            )

    refuse(len(document.text), "characters", MOST_CHARACTERS)
    refuse(len(document.spans), "spans", MOST_SPANS)
    if len(document.spans) > MOST_NESTING:
        refuse(_deepest(document), "spans over one character", MOST_NESTING)


def _deepest(document: Document) -> int:
    ends: list[int] = []
    deepest = 0
    for span in sorted(set(document.spans)):
        while ends and ends[0] <= span.start:
            heappop(ends)
        heappush(ends, span.end)
        deepest = max(deepest, len(ends))
    return deepest
