"""The systems that a report's opening shows, each with its runs and its full name."""

from collections.abc import Sequence
from typing import NamedTuple

from ...experiments.design.axes import INAPPLICABLE
from ...experiments.design.conditions import Condition, axes_among, label, varying
from ...experiments.design.factors import DEVELOPMENT
from ...scorers.counts import MENTIONS
from ..wording import BY_MENTIONS
from .evidence import Evidence
from .runs import RunResult, by_condition


class System(NamedTuple):
    """One condition. Its `name` tells it from the others on its test set, and has its grounder."""

    at: Condition
    name: str
    runs: list[RunResult]

    @property
    def place(self) -> str:
        scored = f", {BY_MENTIONS}" if self.runs[0].protocol == MENTIONS else ""
        return f"{self.at.task} ({self.at.split}{scored})"

    @property
    def finished(self) -> list[RunResult]:
        return [run for run in self.runs if run.finished]


def systems_in(evidence: Evidence) -> list[System]:
    """The winner of a search is flattered on development data, so its other splits speak for it."""
    groups = by_condition(evidence.runs)
    tested = {at.task for at in groups if at.split != DEVELOPMENT}
    searched = any(factor.tuned for factor in evidence.factors)
    shown = [
        at for at in groups if not (searched and at.split == DEVELOPMENT and at.task in tested)
    ]
    apart = _apart(shown)
    return [System(at, _name(at, apart), groups[at]) for at in shown]


def _apart(conditions: Sequence[Condition]) -> list[str]:
    """A model is named only beside another model. A tagger always is."""
    axes = varying(
        conditions, axes_among(conditions, ["task", "split", "system", "format", "grounder"])
    )
    return axes + varying([at for at in conditions if at.format != INAPPLICABLE], ["system"])


def _name(at: Condition, apart: Sequence[str]) -> str:
    if at.format == INAPPLICABLE:
        return label(at, [*apart, at.naming_axis], " · ")
    return " · ".join(filter(None, [f"{at.format} with {at.grounder}", label(at, apart, " · ")]))
