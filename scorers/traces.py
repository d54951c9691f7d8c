"""One document's way through the stages."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..corpora import Document, Query, Span
from ..corpora.model import target_order
from ..formats.base import Parsed
from .counts import Counts
from .details import Tally
from .endings import LOOP
from .generations import Generation
from .routes import Routed


class Answer(NamedTuple):
    """One query, the output for it, and what the parser made of that."""

    query: Query
    generation: Generation
    parsed: Parsed

    @property
    def is_cut(self) -> bool:
        return self.generation.finish_reason in ("length", LOOP)


@dataclass(frozen=True)
class Trace:
    """What each stage found in one document."""

    id: str
    queries: int
    queries_fully_parsed: int
    syntax_valid: bool
    shape_valid: bool
    truncated: bool
    rejections: tuple[str, ...]
    candidates: tuple[Routed, ...]
    gold: int
    omitted: tuple[Span, ...]
    counts: Counts
    relaxed: Counts
    ungrounded: int
    answers: tuple[Answer, ...]
    tally: Tally
    document: Document = field(repr=False)
    nearest_gold: dict[Span, Span] = field(default_factory=dict)
    is_scored: bool = True
    doubted: tuple[Span, ...] = ()  # Under the threshold, and so not among the `candidates`.

    @property
    def fully_parsed(self) -> bool:
        return self.queries_fully_parsed == self.queries

    @property
    def spans(self) -> list[Span]:
        """The distinct ones that were predicted, in target order."""
        return target_order(item.span for item in self.candidates if item.span)
