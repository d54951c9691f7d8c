"""F1 against each factor, and a heat map for the pair of factors that matter most."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from ...experiments.design.conditions import Condition, label, varying, without_ablation
from ...experiments.design.factors import Factor, as_number
from ...experiments.design.grouping import grouped
from ..data.evidence import Evidence
from ..tables.sweeps.cells import Runs, mean_f1, swept_cells
from ..tables.table import DIVERGED, MISSING
from ..wording import lines_of, wrapped
from .curves import LEGEND_WIDTH, series_styles

Cells = Mapping[Condition, Runs]

_PANEL_AXES = ("task", "split", "system")
_LOGARITHMIC_FROM = 4


def sweep_plots(evidence: Evidence) -> dict[str, Figure]:
    """Those with something to show. `evidence` are one part's."""
    cells = swept_cells(evidence)
    apart = varying(cells, _PANEL_AXES) or ["split"]
    panels = grouped((wrapped(label(at, apart, " · ")), (at, runs)) for at, runs in cells.items())
    places = [at.without_factors() for at in cells]
    named = [axis for axis in varying(places) if axis not in (*_PANEL_AXES, "grounder")]
    series = {at: wrapped(label(at, [*named, at.naming_axis]), LEGEND_WIDTH) for at in cells}
    shown = {title: dict(members) for title, members in panels.items()}
    figures = {
        "factors": _lines(shown, series, evidence.factors),
        "heat-map": _heat_map(shown, series, evidence.factors),
    }
    return {name: figure for name, figure in figures.items() if figure}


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
    panels: Mapping[str, Cells], series: Mapping[Condition, str], factors: Sequence[Factor]
) -> Figure | None:
    rows = {
        title: {
            f: found for f in factors if len(f.values) > 1 and (found := _along(f, cells, factors))
        }
        for title, cells in panels.items()
    }
    if not (rows := {title: row for title, row in rows.items() if row}):
        return None
    columns = [factor for factor in factors if any(factor in row for row in rows.values())]
    styles, lines = series_styles(series.values()), {}
    size = 1.6 + 2.7 * len(columns), max(2.5 * len(rows), 0.2 * sum(lines_of(styles)) + 0.3)
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(len(rows), len(columns), squeeze=False, sharey=True)
    for plots, (title, row) in zip(grid, rows.items(), strict=True):
        for plot, factor in zip(plots, columns, strict=True):
            plot.set_visible(factor in row)
            by_series = grouped(
                (series[at], (at, runs)) for at, runs in row.get(factor, {}).items()
            )
            for name, members in by_series.items():
                lines[name] = _draw_line(plot, factor, dict(members), styles[name])
        first = next(plot for plot in plots if plot.get_visible())
        first.set(title=title, ylabel="F1")
        first.tick_params(labelleft=True)
    figure.legend(lines.values(), lines, loc="outside right upper", frameon=False)
    return figure


def _draw_line(plot: Any, factor: Factor, cells: Cells, style: dict[str, Any]) -> Any:
    positions, scale = _positions(factor)
    by_value = grouped((at[factor.name], runs) for at, runs in cells.items())
    values = [value for value in positions if value in by_value]
    means = np.array([_mean(by_value[value]) for value in values], dtype=float)
    xs = [positions[value] for value in values]
    # Nothing lies between two names, so no line joins them.
    is_numeric = any(as_number(value) is not None for value in values)
    [line] = plot.plot(xs, means, **style, markersize=4, linewidth=1.2 if is_numeric else 0)
    each = [(positions[at[factor.name]], runs) for at, runs in cells.items()]
    scores = np.array([mean_f1(runs) for _, runs in each], dtype=float)
    plot.plot([x for x, _ in each], scores, ".", color=style["color"], markersize=3, alpha=0.45)
    if diverged := [x for x, runs in each if any(run.diverged for run in runs)]:
        at_foot = {"transform": plot.get_xaxis_transform(), "clip_on": False}
        plot.plot(diverged, [0] * len(diverged), "x", color=style["color"], **at_foot)
    plot.set(xscale=scale, xlabel=factor.name, xmargin=0.1)
    plot.set_xticks(list(positions.values()), list(positions), rotation=45 * _is_crowded(positions))
    plot.xaxis.set_minor_locator(NullLocator())
    return line


def _is_crowded(values: Mapping[str, float]) -> bool:
    return sum(len(value) + 2 for value in values) > 36


def _heat_map(
    panels: Mapping[str, Cells], series: Mapping[Condition, str], factors: Sequence[Factor]
) -> Figure | None:
    swept = [factor for factor in factors if factor.kind == "sweep" and len(factor.values) > 1]
    if len(swept) < 2:
        return None
    every = {at: runs for cells in panels.values() for at, runs in cells.items()}
    strongest = sorted(swept, key=lambda factor: -_spread(factor, _along(factor, every, factors)))
    across, down = (factor for factor in swept if factor in strongest[:2])
    rows = {}
    for title, cells in panels.items():
        if both := _along(down, _along(across, cells, factors), factors):
            rows[title] = grouped((series[at], (at, runs)) for at, runs in both.items())
    scores = [score for runs in every.values() if (score := mean_f1(runs)) is not None]
    if not (rows and scores):
        return None
    width, height = 1.0 + 0.62 * len(across.values), 1.0 + 0.36 * len(down.values)
    columns = max(map(len, rows.values()))
    figure = Figure(figsize=(0.9 + width * columns, height * len(rows)), layout="constrained")
    grid, image = figure.subplots(len(rows), columns, squeeze=False), None
    for plots, (title, row) in zip(grid, rows.items(), strict=True):
        for plot, (name, members) in zip(plots, row.items(), strict=False):
            image = _draw_map(plot, across, down, dict(members), min(scores), max(scores))
            plot.set_title(wrapped(f"{name} · {title}", LEGEND_WIDTH))
        for plot in plots[len(row) :]:
            plot.set_visible(False)
    figure.colorbar(image, ax=grid, label="F1")  # pyright: ignore[reportArgumentType]
    return figure


def _spread(factor: Factor, cells: Cells) -> float:
    """Between the mean F1 at its best value and at its worst."""
    scored = ((at[factor.name], mean_f1(runs)) for at, runs in cells.items())
    by_value = grouped((value, score) for value, score in scored if score is not None)
    means = [*map(fmean, by_value.values())]
    return max(means, default=0) - min(means, default=0)


def _draw_map(
    plot: Any, across: Factor, down: Factor, cells: Cells, low: float, high: float
) -> Any:
    xs, ys = (list(_positions(factor)[0]) for factor in (across, down))
    squares = grouped((at.on([across.name, down.name]), runs) for at, runs in cells.items())
    means = np.full((len(ys), len(xs)), np.nan)
    for (x, y), members in squares.items():
        if (mean := _mean(members)) is None:
            diverged = any(run.diverged for runs in members for run in runs)
            text, is_dark = DIVERGED if diverged else MISSING, False
        else:
            means[ys.index(y), xs.index(x)] = mean
            text, is_dark = f"{mean:.3f}", mean > (low + high) / 2
        colour = "white" if is_dark else "black"
        plot.text(xs.index(x), ys.index(y), text, ha="center", va="center", color=colour, size=7)
    plot.set_xticks(range(len(xs)), xs)
    plot.set_yticks(range(len(ys)), ys)
    plot.set(xlabel=across.name, ylabel=down.name)
    return plot.imshow(means, cmap="Blues", vmin=low, vmax=high, aspect="auto", origin="lower")
