"""Where each accepted candidate of a document ended."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from ..corpora import Document, Query, Span
from ..corpora.model import target_order
from ..corpora.text.span_index import SpanIndex
from ..corpora.text.text_index import occurs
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
UNGROUNDED: tuple[Route, ...] = ("absent", "bad_reference")


# A candidate with its span in the whole document, or None if it was not grounded; and the
# tolerance that it needed.
Grounded = tuple[Query, Candidate, Span | None, str | None]


class Routed(NamedTuple):
    """A candidate and the route that it took.

    `detail` says which end of a `boundary` error is wrong: left, right or both, or only its
    gaps. `tolerance` names the one that grounded the candidate, if it needed any.
    """

    query: Query
    candidate: Candidate
    span: Span | None
    route: Route
    detail: str | None = None
    tolerance: str | None = None


class Routes(NamedTuple):
    """The routes of one document's candidates.

    `omitted` is the gold that no candidate explains. `nearest_gold` has the gold span nearest to
    each span with a wrong label or boundary.
    """

    routed: list[Routed]
    omitted: list[Span]
    nearest_gold: dict[Span, Span]


def route(document: Document, items: Iterable[Grounded]) -> Routes:
    gold = _Gold(document)
    seen: set[Span] = set()
    in_source: dict[tuple[str, str], bool] = {}
    routed, nearest_gold = [], {}
    for query, candidate, span, tolerance in items:
        taken: Route
        detail = None
        if span is None:
            key = query.text, candidate.mention or ""
            if key not in in_source:
                pieces = (own.mention or "" for own in candidate.parts or [candidate])
                in_source[key] = all(occurs(query.text, piece) for piece in pieces)
            taken = "bad_reference" if in_source[key] else "absent"
        elif span in seen:
            taken = "duplicate"
        else:
            seen.add(span)
            taken, nearest = ("correct", None) if span in gold.spans else gold.explain_error(span)
            if nearest:
                nearest_gold[span] = nearest
                detail = _wrong_end(span, nearest) if taken == "boundary" else None
        routed.append(Routed(query, candidate, span, taken, detail, tolerance))
    return Routes(routed, target_order(gold.spans - seen - gold.explained_by_errors), nearest_gold)


class _Gold:
    """A document's gold spans, indexed only if a wrong span calls for it."""

    def __init__(self, document: Document) -> None:
        self._text, self.spans = document.text, set(document.spans)
        self.explained_by_errors: set[Span] = set()

    def explain_error(self, span: Span) -> tuple[Route, Span | None]:
        """The route of a span that is not gold, and the nearest gold span that it overlaps."""
        taken, explained = _against_gold(span, self._by_position.overlapping(span))
        nearest = min(explained, key=lambda gold: (distance(span, gold), gold), default=None)
        if not explained and (key := self._text_and_label(span)) in self._by_text:
            # Once is enough to explain them, and a word can have thousands.
            taken, explained, self._by_text[key] = "wrong_occurrence", self._by_text[key], []
        self.explained_by_errors.update(explained)
        return taken, nearest

    @cached_property
    def _by_position(self) -> SpanIndex:
        return SpanIndex(self.spans)

    @cached_property
    def _by_text(self) -> dict[tuple[str, str], list[Span]]:
        by_text = defaultdict(list)
        for span in self.spans:
            by_text[self._text_and_label(span)].append(span)
        return by_text

    def _text_and_label(self, span: Span) -> tuple[str, str]:
        return span.mention(self._text), span.label


def _against_gold(span: Span, gold: list[Span]) -> tuple[Route, list[Span]]:
    """`gold` are those that overlap it."""
    if same_offsets := [g for g in gold if g.fragments == span.fragments]:
        return "wrong_label", same_offsets
    if same_label := [g for g in gold if g.label == span.label]:
        return "boundary", same_label
    return "spurious", []


def distance(a: Span, b: Span) -> int:
    """The characters that only one of two overlapping spans has."""
    if a.has_gaps or b.has_gaps:
        shared = (min(p[1], q[1]) - max(p[0], q[0]) for p in a.fragments for q in b.fragments)
        return a.length + b.length - 2 * sum(size for size in shared if size > 0)
    return abs(a.start - b.start) + abs(a.end - b.end)


def _wrong_end(span: Span, nearest: Span) -> str:
    if nearest.start == span.start:
        return "gaps" if nearest.end == span.end else "right"
    return "left" if nearest.end == span.end else "both"
