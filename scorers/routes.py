"""Where each accepted candidate of a document ended."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple, get_args

from ..corpora import Document, Query, Span
from ..corpora.model import target_order
from ..corpora.span_index import SpanIndex
from ..grounders import Candidate

Route = Literal[
    "absent",
    "bad_reference",
    "duplicate",
    "correct",
    "wrong_label",
    "boundary",
    "wrong_occurrence",
    "spurious",
]
ROUTES: tuple[Route, ...] = get_args(Route)


class Grounded(NamedTuple):
    """A candidate with its span in the whole document, or None if it was not grounded."""

    query: Query
    candidate: Candidate
    span: Span | None
    tolerance: str | None = None


@dataclass(frozen=True)
class Routed:
    """`detail` says which end of a `boundary` error is wrong: left, right or both.

    `tolerance` names the one that grounded the candidate, if it needed any.
    """

    query: Query
    candidate: Candidate
    span: Span | None
    route: Route
    detail: str | None = None
    tolerance: str | None = None


def route(document: Document, items: Iterable[Grounded]) -> tuple[list[Routed], list[Span]]:
    """Each candidate's route, and the gold spans that no candidate explains."""
    unexplained = set(document.spans)
    index, same_text = SpanIndex(unexplained), defaultdict(list)
    for span in unexplained:
        same_text[document.text[span.start : span.end], span.label].append(span)
    is_in = cache(str.__contains__)
    seen: set[Span] = set()
    routed = []
    for query, candidate, span, tolerance in items:
        if span is None:
            absent = candidate.mention is not None and not is_in(query.text, candidate.mention)
            routed.append(Routed(query, candidate, None, "absent" if absent else "bad_reference"))
        elif span in seen:
            routed.append(Routed(query, candidate, span, "duplicate", None, tolerance))
        else:
            seen.add(span)
            taken, explained = _against_gold(span, index.overlapping(span))
            if (
                not explained
                and (twins := same_text.get((document.text[span.start : span.end], span.label)))
                is not None
            ):
                # Once is enough to explain them, and a word can have thousands.
                taken, explained, twins[:] = "wrong_occurrence", [*twins], []
            unexplained.difference_update(explained)
            detail = _wrong_end(span, explained) if taken == "boundary" else None
            routed.append(Routed(query, candidate, span, taken, detail, tolerance))
    return routed, target_order(unexplained)


def _against_gold(span: Span, gold: list[Span]) -> tuple[Route, list[Span]]:
    """`gold` are those that overlap it."""
    if span in gold:
        return "correct", [span]
    if same_offsets := [g for g in gold if (g.start, g.end) == (span.start, span.end)]:
        return "wrong_label", same_offsets
    if same_label := [g for g in gold if g.label == span.label]:
        return "boundary", same_label
    return "spurious", []


def _wrong_end(span: Span, overlapped: list[Span]) -> str:
    nearest = min(overlapped, key=lambda g: (abs(g.start - span.start) + abs(g.end - span.end), g))
    if nearest.start == span.start:
        return "right"
    return "left" if nearest.end == span.end else "both"
