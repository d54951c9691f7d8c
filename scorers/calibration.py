"""How well confidences tell right spans from wrong ones, and how true they are as chances."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from .counts import ratio

# A distinct predicted span's confidence, and whether it is gold.
Judged = tuple[float, bool]

BINS = 10
_EDGES = [number / BINS for number in range(1, BINS)]


class Level(NamedTuple):
    """The spans that have one confidence, or those of one bin with their mean confidence."""

    confidence: float
    right: int
    wrong: int


@dataclass(frozen=True)
class Calibration:
    """The figures of a run's confidences. `levels` start with the highest."""

    levels: Sequence[Level]

    @classmethod
    def of(cls, spans: Iterable[Judged]) -> "Calibration | None":
        """None if there is no span."""
        levels = []
        for confidence, own in groupby(sorted(spans, reverse=True), lambda span: span[0]):
            rights = [is_right for _, is_right in own]
            levels.append(Level(confidence, sum(rights), len(rights) - sum(rights)))
        return cls(levels) if levels else None

    def from_the_top(self) -> Iterator[Level]:
        """For each confidence, the spans that have at least so much."""
        right = wrong = 0
        for level in self.levels:
            right, wrong = right + level.right, wrong + level.wrong
            yield Level(level.confidence, right, wrong)

    @property
    def auroc(self) -> float | None:
        """The chance that a right span is above a wrong one. A tie counts half."""
        above = [*self.from_the_top()]
        pairs = zip(self.levels, above, strict=True)
        won = sum(own.wrong * (so_far.right - own.right / 2) for own, so_far in pairs)
        return won / count if (count := above[-1].right * above[-1].wrong) else None

    @property
    def average_precision(self) -> float | None:
        """The mean, over the right spans, of the precision at each one's confidence."""
        above = [*self.from_the_top()]
        pairs = zip(self.levels, above, strict=True)
        summed = sum(own.right * ratio(top.right, top.right + top.wrong) for own, top in pairs)
        return summed / above[-1].right if above[-1].right else None

    @property
    def bins(self) -> list[Level]:
        """Those of equal width that have a span. There is none unless all are from 0 to 1."""
        if self.levels[0].confidence > 1 or self.levels[-1].confidence < 0:
            return []
        bins = []
        for _, members in groupby(self.levels, lambda own: bisect_left(_EDGES, own.confidence)):
            own = [*members]
            right, wrong = sum(level.right for level in own), sum(level.wrong for level in own)
            summed = sum(level.confidence * (level.right + level.wrong) for level in own)
            bins.append(Level(summed / (right + wrong), right, wrong))
        return bins

    @property
    def ece(self) -> float | None:
        """How far a span's bin's mean confidence is from its share of right spans, on average."""
        sizes = [(own, own.right + own.wrong) for own in self.bins]
        gaps = sum(abs(own.confidence * size - own.right) for own, size in sizes)
        return gaps / sum(size for _, size in sizes) if sizes else None

    def as_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("auroc", "ece", "average_precision")}
