"""All that tables and figures are drawn from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from ..corpora import Document
from .conditions import Condition, Where, first_grounders, within
from .contrasts import ContrastResult
from .runs import RunResult

T = TypeVar("T")
Fact = dict[str, Any]


@dataclass(frozen=True)
class Findings:
    """`corpora` are by study, task and split.

    The last four describe the data: each of their items has some axes and some counts.
    """

    runs: Sequence[RunResult]
    contrasts: Sequence[ContrastResult] = ()
    corpora: dict[tuple[str, str, str], list[Document]] = field(default_factory=dict)
    splits: Sequence[Fact] = ()
    conversions: Sequence[Fact] = ()
    targets: Sequence[Fact] = ()
    tagging: Sequence[Fact] = ()

    def within(self, where: Where) -> "Findings":
        """A contrast goes with its first side."""
        return replace(
            self,
            runs=[run for run in self.runs if within(run.condition._asdict(), where)],
            contrasts=[c for c in self.contrasts if within(c.contrast.a._asdict(), where)],
            splits=[fact for fact in self.splits if within(fact, where)],
            conversions=[fact for fact in self.conversions if within(fact, where)],
            targets=[fact for fact in self.targets if within(fact, where)],
            tagging=[fact for fact in self.tagging if within(fact, where)],
        )

    def generative(self) -> "Findings":
        return replace(self, runs=[run for run in self.runs if not run.condition.is_tagger])

    def once_each(self) -> list[RunResult]:
        """Each run under its format's first grounder."""
        first = first_grounders(run.condition for run in self.runs)
        return [r for r in self.runs if (c := r.condition).grounder == first[c.study, c.format]]

    def documents(self, at: Condition) -> list[Document]:
        return self.corpora[at.study, at.task, at.split]


def grouped(pairs: Iterable[tuple[Any, T]]) -> dict[Any, list[T]]:
    """In order of first appearance, which is the study file's."""
    groups: dict[Any, list[T]] = {}
    for key, item in pairs:
        groups.setdefault(key, []).append(item)
    return groups


def by_axes(runs: Iterable[RunResult], axes: Sequence[str]) -> dict[Any, list[RunResult]]:
    return grouped((tuple(getattr(run.condition, axis) for axis in axes), run) for run in runs)
