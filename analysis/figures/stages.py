"""How much of each format's output passes each stage, and the routes of its candidates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ...experiments.design.axes import axes_except
from ...experiments.design.conditions import Condition, label, varying
from ...experiments.design.grouping import grouped
from ..data.evidence import Evidence
from ..data.runs import RunResult
from ..tables.measures import MEASURES, measured
from ..tables.table import MISSING, Cell
from ..wording import lines_of, wrapped
from .layout import LINE, TALLEST, TWO_COLUMNS, filled, pages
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
_NAME_WIDTH = 26
_AROUND = 1.15  # Inches, for the titles and the legend.


class Funnel(NamedTuple):
    """The runs of one model in one format, or of one tagger, pooled."""

    name: str
    runs: list[RunResult]

    def cell(self, measure: str) -> Cell:
        return measured(measure, self.runs)


def funnels(evidence: Evidence) -> list[Funnel]:
    """Pooled over tasks, prompts, factors and seeds."""
    runs = [run for run in evidence.once_each() if not run.stopped]
    conditions = [run.condition for run in runs]
    pooled_or_named = ("study", "task", "system", "prompt", "format", "grounder")
    apart = varying(conditions, axes_except(*pooled_or_named))
    apart += varying([run.condition for run in runs if "parse" in run.stages], ["system"])

    def name(at: Condition) -> str:
        rest = label(at, [axis for axis in apart if axis != at.naming_axis], " · ")
        return " · ".join(filter(None, [label(at, [at.naming_axis]), rest]))

    return [Funnel(*pooled) for pooled in grouped((name(r.condition), r) for r in runs).items()]


def stage_plots(funnels: Sequence[Funnel]) -> list[Figure]:
    lines = max(lines_of(wrapped(funnel.name, _NAME_WIDTH) for funnel in funnels), default=1)
    row = 0.09 + LINE * lines
    return [_plot(page, row) for page in pages(funnels, lambda _: row, TALLEST - _AROUND)]


def _plot(funnels: Sequence[Funnel], row_height: float) -> Figure:
    names, rows = [wrapped(f.name, _NAME_WIDTH) for f in funnels], range(len(funnels))
    figure = Figure(
        figsize=(TWO_COLUMNS, row_height * len(funnels) + _AROUND), layout="constrained"
    )
    *stages, routes = figure.subplots(1, 6, sharey=True, width_ratios=[1, 1, 1, 1, 1, 3])
    for plot, (stage, measure) in zip(stages, _STAGES.items(), strict=True):
        cells = [funnel.cell(measure) for funnel in funnels]
        plot.set_facecolor("#eef1f5")
        plot.barh(rows, [cell.values.get("%") or 0 for cell in cells], color="#aebfd6")
        for row, cell in enumerate(cells):
            mark_link(plot.text(4, row, cell.text, va="center", size=7), cell.links)
        plot.set(title=stage, xlim=(0, 100), xticks=[])
        plot.set_xlabel(f"% of\n{MEASURES[measure].basis}", size=6)
        plot.spines[["left", "bottom"]].set_visible(False)
        plot.tick_params(left=False)
    stages[0].set_yticks(rows, names, size=7)
    _draw_routes(routes, funnels)
    marks = [Patch(**filled(style.colour, style.hatch)) for style in ROUTE_STYLES.values()]
    figure.legend(
        marks,
        [route.replace("_", " ") for route in ROUTE_STYLES],
        loc="outside lower center",
        ncols=4,
        frameon=False,
        handlelength=1.6,
        fontsize=7,
    )
    return figure


def _draw_routes(plot: Axes, funnels: Sequence[Funnel]) -> None:
    left = np.zeros(len(funnels))
    for route, style in ROUTE_STYLES.items():
        cells = [funnel.cell(route) for funnel in funnels]
        shares = [cell.values.get("%") or 0 for cell in cells]
        drawn = np.flatnonzero(shares)
        bars = plot.barh(
            drawn, np.take(shares, drawn), left=left[drawn], **filled(style.colour, style.hatch)
        )
        for bar, row in zip(bars, drawn.tolist(), strict=True):
            mark_link(bar, cells[row].links)
        left += shares
    for row in np.flatnonzero(left == 0).tolist():
        is_finished = any(run.finished for run in funnels[row].runs)
        plot.text(2, row, "no candidate" if is_finished else MISSING, va="center")
    plot.set(title="routes", xlim=(0, 100), ylim=(len(funnels) - 0.5, -0.5))
    plot.set_xlabel("% of candidates", size=7)
    plot.tick_params(left=False)
