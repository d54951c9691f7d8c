"""How much of each format's output passes each stage, and the routes of its candidates."""

from dataclasses import dataclass

from ..scorers.routes import Route
from .axes import axes_except
from .conditions import label, varying
from .findings import Findings, grouped
from .measures import MEASURES, measured, pooled
from .table import Cell

# From best to worst. The colours stay distinct under the common kinds of colour blindness.
ROUTE_STYLES: dict[Route, tuple[str, str]] = {
    "correct": ("#00876c", "a gold span"),
    "duplicate": ("#a5abb3", "an earlier candidate gave the same span"),
    "wrong_label": ("#6a51a3", "a gold span has the same offsets"),
    "boundary": ("#56b4e9", "overlaps a gold span of its label"),
    "wrong_occurrence": ("#1f5fa8", "a gold span elsewhere has its text and label"),
    "spurious": ("#d98cc8", "grounded, but near no gold span"),
    "bad_reference": ("#f0a53a", "not grounded, though its text is in the source"),
    "absent": ("#c43c1c", "not grounded, and its text is not in the source"),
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
    routes: dict[Route, int]
    omitted: Cell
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
            {route: pooled(own, route) for route in ROUTE_STYLES},
            measured("omitted", own),
            len(own),
            sum(run.finished for run in own),
        )
        for (group, name), own in grouped(zip(titles, runs, strict=True)).items()
    ]


def basis(stage: str) -> str:
    return str(MEASURES[STAGES[stage]].basis)
