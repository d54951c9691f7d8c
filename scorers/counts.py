"""True and false positives under the scoring protocols."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

from ..corpora import Document
from ..corpora.errors import SpanrefError, unknown

Protocol = Literal["strict", "official", "mentions"]
MENTIONS: Protocol = "mentions"


class Counts(NamedTuple):
    tp: int = 0
    fp: int = 0
    fn: int = 0


@dataclass(frozen=True)
class Score:
    """Micro-averaged scores, from 0 to 1. A ratio with no denominator is 0."""

    tp: int
    fp: int
    fn: int

    @property
    def precision(self) -> float:
        return ratio(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> float:
        return ratio(self.tp, self.tp + self.fn)

    @property
    def f1(self) -> float:
        return ratio(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    def as_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("tp", "fp", "fn", "precision", "recall", "f1")}


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def total(counts: Iterable[Counts]) -> Score:
    return Score(*(sum(column) for column in zip(Counts(), *counts, strict=True)))


def is_scored(document: Document, protocol: Protocol) -> bool:
    """The shared tasks' scorers never look at a document with no gold span."""
    if protocol not in get_args(Protocol):
        raise SpanrefError(unknown("protocol", protocol, get_args(Protocol)))
    return protocol != "official" or bool(document.spans)
