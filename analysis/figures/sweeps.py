"""F1 against each factor, and a heat map for the pair of factors that matter most."""

from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from ...experiments.design.conditions import Condition, label, varying, without_ablation
from ...experiments.design.factors import Factor, as_number
from ...experiments.design.grouping import grouped
from ..data.evidence import Evidence
from ..data.runs import Runs, why_unfinished
from ..tables.sweeps.cells import mean_f1, swept_cells
from ..wording import wrapped
from .layout import LEGEND_WIDTH, Palette, Styles, flowed

Cells = Mapping[Condition, Runs]

_PANEL_AXES = ("task", "split", "system")
_LOGARITHMIC_FROM = 4


def sweep_plots(evidence: Evidence, palette: Palette) -> dict[str, list[Figure]]:
    """`evidence` is one part's."""
    cells = swept_cells(evidence)
    apart = varying(cells, _PANEL_AXES) or ["split"]
    panels = grouped(
        (wrapped(label(at, apart, " · "), LEGEND_WIDTH), (at, runs)) for at, runs in cells.items()
    )
    places = [at.without_factors() for at in cells]
    named = [axis for axis in varying(places) if axis not in (*_PANEL_AXES, "grounder")]
    named += varying([at for at in places if "parse" in at.stages], ["system"])
    series = {at: wrapped(label(at, [*named, at.naming_axis]), LEGEND_WIDTH) for at in cells}
    shown = {title: dict(members) for title, members in panels.items()}
    styles = palette.styles((name, at) for at, name in series.items())
    return {
        "factors": _lines(shown, series, evidence.factors, styles),
        "heat-map": _heat_map(shown, series, evidence.factors),
    }


def _along(factor: Factor, cells: Cells, factors: Sequence[Factor]) -> Cells:
    """The cells that show this factor at work: those with no other ablated."""
    others = [other for other in factors if other != factor]
    return {
        at: runs
        for at, runs in cells.items()
        if at.get(factor.name) in factor.values and without_ablation(at, others) == at
    }


def _mean(cells: Sequence[Runs]) -> float | None:
    """None if any is unfinished, since the rest would not be comparable with its neighbours."""
    scores = [*map(mean_f1, cells)]
    return None if None in scores else fmean(score or 0 for score in scores)


def _positions(factor: Factor) -> tuple[dict[str, float], str]:
    """Where each value goes, and the scale. Names, as `none` among windows, go after numbers."""
    numbers = {v: n for v in factor.values if (n := as_number(v)) is not None}
    numbers = dict(sorted(numbers.items(), key=lambda item: item[1]))
    if len(numbers) < len(factor.values):
        ordered = dict.fromkeys([*numbers, *factor.values])
        return {value: float(place) for place, value in enumerate(ordered)}, "linear"
    low, high = min(numbers.values()), max(numbers.values())
    return numbers, "log" if low > 0 and high >= _LOGARITHMIC_FROM * low else "linear"


def _lines(
    panels: Mapping[str, Cells],
    series: Mapping[Condition, str],
    factors: Sequence[Factor],
    styles: Styles,
) -> list[Figure]:
    def draw(title: str, factor: Factor, cells: Cells, plot: Any) -> None:
        for name, members in grouped(
            (series[at], (at, runs)) for at, runs in cells.items()
        ).items():
            _draw_line(plot, factor, dict(members), styles[name])
        plot.set(title=title, ylabel="F1", ylim=(low - 0.02, high + 0.02))

    shown = [
        (title, factor, found)
        for title, cells in panels.items()
        for factor in factors
        if len(factor.values) > 1 and (found := _along(factor, cells, factors))
    ]
    scores = [f1 for *_, cells in shown for f1 in map(mean_f1, cells.values()) if f1 is not None]
    low, high = min(scores, default=0), max(scores, default=1)
    legend = {series[at]: styles[series[at]] for *_, cells in shown for at in cells}
    return flowed([partial(draw, *panel) for panel in shown], 2.6, 2.2, legend) if shown else []


def _draw_line(plot: Any, factor: Factor, cells: Cells, style: dict[str, Any]) -> None:
    positions, scale = _positions(factor)
    by_value = grouped((at[factor.name], runs) for at, runs in cells.items())
    values = [value for value in positions if value in by_value]
    means = np.array([_mean(by_value[value]) for value in values], dtype=float)
    xs = [positions[value] for value in values]
    # Nothing lies between two names, so no line joins them.
    is_numeric = any(as_number(value) is not None for value in values)
    plot.plot(xs, means, **style, markersize=4, linewidth=1.2 if is_numeric else 0)
    each = [(positions[at[factor.name]], runs) for at, runs in cells.items()]
    scores = np.array([mean_f1(runs) for _, runs in each], dtype=float)
    plot.plot([x for x, _ in each], scores, ".", color=style["color"], markersize=3, alpha=0.45)
    if diverged := [x for x, runs in each if any(run.diverged for run in runs)]:
        at_foot = {"transform": plot.get_xaxis_transform(), "clip_on": False}
        plot.plot(diverged, [0] * len(diverged), "x", color=style["color"], **at_foot)
    plot.set(xscale=scale, xlabel=factor.name, xmargin=0.1)
    plot.set_xticks(list(positions.values()), list(positions), rotation=45 * _is_crowded(positions))
    plot.xaxis.set_minor_locator(NullLocator())


def _is_crowded(values: Mapping[str, float]) -> bool:
    return sum(len(value) + 2 for value in values) > 36


def _heat_map(
    panels: Mapping[str, Cells], series: Mapping[Condition, str], factors: Sequence[Factor]
) -> list[Figure]:
    swept = [factor for factor in factors if factor.kind == "sweep" and len(factor.values) > 1]
    if len(swept) < 2:
        return []
    every = {at: runs for cells in panels.values() for at, runs in cells.items()}
    strongest = sorted(swept, key=lambda factor: -_spread(factor, _along(factor, every, factors)))
    across, down = (factor for factor in swept if factor in strongest[:2])
    rows = {}
    for title, cells in panels.items():
        if both := _along(down, _along(across, cells, factors), factors):
            rows[title] = grouped((series[at], (at, runs)) for at, runs in both.items())
    scores = [score for runs in every.values() if (score := mean_f1(runs)) is not None]

    def draw(title: str, cells: Cells, plot: Any) -> None:
        _draw_map(plot, across, down, cells, min(scores), max(scores))
        plot.set_title(wrapped(title, LEGEND_WIDTH))

    maps = [
        partial(draw, f"{name} · {title}", dict(members))
        for title, row in rows.items()
        for name, members in row.items()
    ]
    size = max(2.1, 0.9 + 0.45 * len(across.values)), min(1.1 + 0.3 * len(down.values), 7)
    return flowed(maps, *size, {}) if maps and scores else []


def _spread(factor: Factor, cells: Cells) -> float:
    """Between the mean F1 at its best value and at its worst."""
    scored = ((at[factor.name], mean_f1(runs)) for at, runs in cells.items())
    by_value = grouped((value, score) for value, score in scored if score is not None)
    means = [*map(fmean, by_value.values())]
    return max(means, default=0) - min(means, default=0)


def _draw_map(
    plot: Any, across: Factor, down: Factor, cells: Cells, low: float, high: float
) -> None:
    xs, ys = (list(_positions(factor)[0]) for factor in (across, down))
    squares = grouped((at.on([across.name, down.name]), runs) for at, runs in cells.items())
    means = np.full((len(ys), len(xs)), np.nan)
    for (x, y), members in squares.items():
        if (mean := _mean(members)) is None:
            text, is_dark = why_unfinished([run for runs in members for run in runs]), False
        else:
            means[ys.index(y), xs.index(x)] = mean
            text, is_dark = f"{mean:.3f}", mean > (low + high) / 2
        colour = "white" if is_dark else "black"
        plot.text(xs.index(x), ys.index(y), text, ha="center", va="center", color=colour, size=7)
    plot.set_xticks(range(len(xs)), xs)
    plot.set_yticks(range(len(ys)), ys)
    plot.set(xlabel=across.name, ylabel=down.name)
    plot.imshow(means, cmap="Blues", vmin=low, vmax=high, aspect="auto", origin="lower")
