"""How much of each format's output passes each stage, and the routes of its candidates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...experiments.design.axes import axes_except
from ...experiments.design.conditions import label, varying
from ...experiments.design.grouping import grouped
from ..data.evidence import Evidence
from ..data.runs import RunResult
from ..tables.measures import MEASURES, measured
from ..tables.table import MISSING, Cell
from ..wording import lines_of, wrapped
from .links import mark_link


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
_STAGES = {
    "syntax": "syntax_valid",
    "parse": "fully_parsed",
    "ground": "grounded",
    "score": "correct",
    "omitted": "omitted",
}
# A narrower part of a bar has no room for its figure.
_LEAST_LABELLED = 14
_PLATE = {"facecolor": "white", "linewidth": 0, "pad": 0.8}


class Funnel(NamedTuple):
    """The runs of one format or tagger, pooled."""

    name: str
    runs: list[RunResult]

    def cell(self, measure: str) -> Cell:
        return measured(measure, self.runs)


def funnels(evidence: Evidence) -> list[Funnel]:
    """Pooled over tasks, models, prompts, factors and seeds. A tagger stands for a format."""
    runs = evidence.once_each()
    conditions = [run.condition for run in runs]
    pooled_or_named = ("study", "task", "system", "prompt", "format", "grounder")
    apart = varying(conditions, axes_except(*pooled_or_named))
    names = (
        " · ".join(filter(None, [label(at, [at.naming_axis]), label(at, apart, " · ")]))
        for at in conditions
    )
    return [Funnel(*pooled) for pooled in grouped(zip(names, runs, strict=True)).items()]


def stage_plot(funnels: Sequence[Funnel]) -> Figure:
    names, rows = [wrapped(funnel.name) for funnel in funnels], range(len(funnels))
    height = (0.13 + 0.13 * max(lines_of(names), default=1)) * len(funnels) + 1.3
    figure = Figure(figsize=(10, height), layout="constrained")
    *stages, routes = figure.subplots(1, 6, sharey=True, width_ratios=[1, 1, 1, 1, 1, 3.6])
    for plot, (stage, measure) in zip(stages, _STAGES.items(), strict=True):
        cells = [funnel.cell(measure) for funnel in funnels]
        plot.barh(rows, 100, color="#eef1f5")
        plot.barh(rows, [cell.values.get("%") or 0 for cell in cells], color="#aebfd6")
        for row, cell in enumerate(cells):
            mark_link(plot.text(4, row, cell.text, va="center"), cell.links)
        plot.set(title=stage, xlim=(0, 100), xticks=[], xlabel=f"% of {MEASURES[measure].basis}")
        plot.spines[["left", "bottom"]].set_visible(False)
        plot.tick_params(left=False)
    stages[0].set_yticks(rows, names)
    _draw_routes(routes, funnels)
    figure.legend(
        loc="outside lower center", ncols=len(ROUTE_STYLES), frameon=False, handlelength=1.6
    )
    return figure


def _draw_routes(plot: Axes, funnels: Sequence[Funnel]) -> None:
    left = np.zeros(len(funnels))
    for route, style in ROUTE_STYLES.items():
        cells = [funnel.cell(route) for funnel in funnels]
        shares = [cell.values.get("%") or 0 for cell in cells]
        look = {"color": style.colour, "hatch": style.hatch, "edgecolor": "white", "linewidth": 0}
        plot.barh(range(len(cells)), shares, left=left, label=route.replace("_", " "), **look)
        for row in np.flatnonzero(np.array(shares) >= _LEAST_LABELLED).tolist():
            place = left[row] + shares[row] / 2, row, f"{shares[row]:.0f}%"
            mark_link(plot.text(*place, ha="center", va="center", bbox=_PLATE), cells[row].links)
        left += shares
    for row in np.flatnonzero(left == 0).tolist():
        is_finished = any(run.finished for run in funnels[row].runs)
        plot.text(2, row, "no candidate" if is_finished else MISSING, va="center")
    plot.set(title="routes", xlim=(0, 100), ylim=(len(funnels) - 0.5, -0.5))
    plot.set_xlabel("% of candidates")
    plot.tick_params(left=False)
