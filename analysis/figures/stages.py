"""How much of each format's output passes each stage, and the routes of its candidates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from matplotlib.figure import Figure

from ...experiments.design.axes import axes_except
from ...experiments.design.conditions import label, varying
from ...experiments.design.grouping import grouped
from ..data.evidence import Evidence
from ..tables.measures import MEASURES, measured
from ..tables.table import MISSING, Cell
from ..wording import lines_of, wrapped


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


def funnels(evidence: Evidence) -> list[Funnel]:
    """Pooled over tasks, models, prompts, factors and seeds. A tagger stands for a format."""
    runs = evidence.once_each()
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


def stage_plot(funnels: Sequence[Funnel]) -> Figure:
    names = [wrapped(" · ".join(filter(None, (f.group, f.name)))) for f in funnels]
    height = (0.13 + 0.13 * max(lines_of(names), default=1)) * len(funnels) + 1.3
    figure = Figure(figsize=(9, height), layout="constrained")
    *stages, routes = figure.subplots(1, 5, sharey=True, width_ratios=[1, 1, 1, 1, 3.2])
    rows = range(len(funnels))
    for plot, stage in zip(stages, STAGES, strict=True):
        cells = [funnel.stages[stage] for funnel in funnels]
        plot.barh(rows, 100, color="#eef1f5")
        plot.barh(rows, [cell.values.get("%") or 0 for cell in cells], color="#aebfd6")
        for row, cell in enumerate(cells):
            plot.text(4, row, cell.text, va="center")
        plot.set(title=stage, xlim=(0, 100), xticks=[], xlabel=f"% of {basis(stage)}")
        plot.spines[["left", "bottom"]].set_visible(False)
    left = [0.0] * len(funnels)
    for route, style in ROUTE_STYLES.items():
        shares = [funnel.routes[route].values.get("%") or 0 for funnel in funnels]
        look = {"color": style.colour, "hatch": style.hatch, "edgecolor": "white", "linewidth": 0}
        routes.barh(rows, shares, left=left, label=route.replace("_", " "), **look)
        left = [before + share for before, share in zip(left, shares, strict=True)]
    for row, funnel in enumerate(funnels):
        if not left[row]:
            routes.text(2, row, "no candidate" if funnel.finished else MISSING, va="center")
    routes.set(title="routes", xlim=(0, 100), xlabel="% of candidates")
    routes.set_ylim(len(funnels) - 0.5, -0.5)
    stages[0].set_yticks(rows, names)
    for plot in (*stages, routes):
        plot.tick_params(left=False)
    figure.legend(
        loc="outside lower center", ncols=len(ROUTE_STYLES), frameon=False, handlelength=1.6
    )
    return figure
