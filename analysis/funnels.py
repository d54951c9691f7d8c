"""How much of each format's output passes each stage, and the routes of its candidates."""

from dataclasses import dataclass
from typing import NamedTuple

from .axes import axes_except
from .conditions import label, varying
from .findings import Findings, grouped
from .measures import MEASURES, measured
from .table import Cell


class RouteStyle(NamedTuple):
    """The page tells routes apart by `symbol` too, and a figure by `hatch`."""

    colour: str
    symbol: str
    hatch: str
    meaning: str


# From best to worst. The colours stay distinct under the common kinds of colour blindness.
ROUTE_STYLES: dict[str, RouteStyle] = {
    "correct": RouteStyle("#00876c", "✓", "", "a gold span"),
    "duplicate": RouteStyle("#a5abb3", "=", "---", "an earlier candidate gave the same span"),
    "wrong_label": RouteStyle("#6a51a3", "≠", "+++", "a gold span has the same offsets"),
    "boundary": RouteStyle("#56b4e9", "↔", "|||", "overlaps a gold span of its label"),
    "wrong_occurrence": RouteStyle(
        "#1f5fa8", "#", "ooo", "a gold span elsewhere has its text and label"
    ),
    "spurious": RouteStyle("#d98cc8", "+", "...", "grounded, but near no gold span"),
    "bad_reference": RouteStyle(
        "#f0a53a", "?", "///", "not grounded, though its text is in the source"
    ),
    "absent": RouteStyle("#c43c1c", "×", "xxx", "not grounded, and its text is not in the source"),
}
STAGES = {
    "syntax": "syntax_valid",
    "parse": "fully_parsed",
    "ground": "grounded",
    "score": "correct",
}


@dataclass(frozen=True)
class Funnel:
    group: str
    name: str
    stages: dict[str, Cell]
    routes: dict[str, Cell]
    omitted: Cell
    outputs_parsed: Cell
    runs: int
    finished: int


def funnels(findings: Findings) -> list[Funnel]:
    """Pooled over tasks, models, prompts, factors and seeds. A tagger stands for a format."""
    runs = findings.once_each()
    conditions = [run.condition for run in runs]
    pooled_or_named = ("study", "task", "system", "prompt", "format", "grounder")
    apart = varying(conditions, axes_except(*pooled_or_named))
    titles = [(label(at, apart, " · "), label(at, [at.naming_axis])) for at in conditions]
    return [
        Funnel(
            group,
            name,
            {stage: measured(measure, own) for stage, measure in STAGES.items()},
            {route: measured(route, own) for route in ROUTE_STYLES},
            measured("omitted", own),
            measured("queries_fully_parsed", own),
            len(own),
            sum(run.finished for run in own),
        )
        for (group, name), own in grouped(zip(titles, runs, strict=True)).items()
    ]


def basis(stage: str) -> str:
    return str(MEASURES[STAGES[stage]].basis)
