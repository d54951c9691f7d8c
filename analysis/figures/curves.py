"""F1 against the size of the training set, and against what each document cost."""

from collections.abc import Callable, Iterable, Sequence
from itertools import cycle
from statistics import fmean
from typing import Any, NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from ...experiments.design.axes import (
    FINE_TUNED,
    IMPORTED,
    INAPPLICABLE,
    VOTE,
    axes_in,
)
from ...experiments.design.conditions import label, varying
from ...experiments.design.grouping import grouped
from ..data.evidence import Evidence
from ..data.runs import RunResult, by_condition
from ..wording import lines_of, wrapped

# Okabe and Ito's palette, less its yellow. With five markers, 35 series stay apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1d2430")
_MARKERS = "osD^v"
LEGEND_WIDTH = 30


class Point(NamedTuple):
    """A condition whose runs are all finished. Costs are means for one scored document."""

    panel: str
    series: str
    scores: list[float]
    training_documents: int | None
    seconds: float | None
    tokens: float | None
    cell: tuple[str, ...] = ()


def points(evidence: Evidence) -> list[Point]:
    groups = by_condition(evidence.once_each())
    asked = [
        axis for axis in axes_in("prompting", "decoding") if axis not in ("format", "grounder")
    ]
    apart = varying(groups, asked)
    apart += varying([run.condition for run in evidence.with_stage("generation").runs], ["system"])
    whole = {f["task"]: f["documents"] for f in evidence.splits if f["split"] == "train"}
    found = []
    for at, runs in groups.items():
        if not all(run.finished for run in runs):
            continue
        size = int(at.training_size) if at.training_size.isdigit() else whole.get(at.task)
        trained_here = runs[0].provenance.get("engine") not in (IMPORTED, VOTE)
        found.append(
            Point(
                wrapped(f"{at.task} · {at.split}"),
                wrapped(label(at, [*apart, at.naming_axis]), LEGEND_WIDTH),
                [run.row["f1"] for run in runs],
                size if at.regime in (FINE_TUNED, INAPPLICABLE) and trained_here else None,
                _per_document(
                    runs, [run.provenance.get("generation_seconds") or None for run in runs]
                ),
                _per_document(runs, [run.tokens for run in runs]),
                tuple(at.factors.values()),
            )
        )
    return found


def _per_document(runs: Sequence[RunResult], costs: Sequence[Any]) -> float | None:
    if None in costs:
        return None
    return fmean(cost / run.row["documents"] for run, cost in zip(runs, costs, strict=True))


def series_styles(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    return {
        name: {"color": colour, "marker": marker}
        for name, colour, marker in zip(dict.fromkeys(names), cycle(_COLOURS), cycle(_MARKERS))
    }


def curve_plots(found: Sequence[Point]) -> dict[str, Figure]:
    """Those with something to show. The axes of time and of size are logarithmic."""
    styles, figures = series_styles(point.series for point in found), {}
    trained = [point for point in found if point.training_documents]
    if len({(point.panel, point.series, point.cell) for point in trained}) < len(trained):
        sizes = {"Training documents": (lambda point: point.training_documents, "log")}
        figures["learning-curve"] = _plot(trained, sizes, styles)
    costs: dict[str, tuple[Callable[[Point], float | None], str]] = {}
    if any(point.seconds for point in found):
        costs["Seconds a document, without training"] = lambda point: point.seconds, "log"
    if any(point.tokens for point in found):
        costs["Tokens read and generated for a document"] = lambda point: point.tokens, "linear"
    if costs:
        figures["cost"] = _plot(found, costs, styles)
    return figures


def _plot(found: Sequence[Point], columns: dict[str, Any], styles: dict[str, Any]) -> Figure:
    """A row for each test set. A line joins a series's training sizes, and a bar spans its runs."""
    panels = grouped((point.panel, point) for point in found)
    height = max(2.8 * len(panels), 0.2 * sum(lines_of(styles)) + 0.3)
    figure = Figure(figsize=(2.2 + 3.6 * len(columns), height), layout="constrained")
    grid = figure.subplots(len(panels), len(columns), squeeze=False, sharey="row")
    lines = {}
    for row, (title, own) in zip(grid, panels.items(), strict=True):
        for plot, (name, (position, scale)) in zip(row, columns.items(), strict=True):
            shown = sorted(own, key=lambda point: point.training_documents or 0)
            shown = [point for point in shown if position(point) is not None]
            plot.set_xlabel(name)
            for (series, _), members in grouped(((p.series, p.cell), p) for p in shown).items():
                xs, scores = [*map(position, members)], [point.scores for point in members]
                style = styles[series]
                [lines[series]] = plot.plot(
                    xs, [*map(fmean, scores)], **style, markersize=4, linewidth=1, clip_on=False
                )
                plot.vlines(xs, [*map(min, scores)], [*map(max, scores)], style["color"], lw=1)
            if shown and scale == "log":
                _fit_log_axis(plot, [*map(position, shown)])
        row[0].set(title=title, ylabel="F1")
        row[0].set_ylim(0, min(1, 0.05 + 1.1 * max(max(point.scores) for point in own)))
    names = [name for name in styles if name in lines]
    figure.legend([lines[name] for name in names], names, loc="outside right upper", frameon=False)
    return figure


def _fit_log_axis(plot: Any, values: Sequence[float]) -> None:
    """Its usual labels need mathematical type, which is off so that names stay text."""
    low, high = plot.set_xlim(min(values) / 2, max(values) * 2)
    plot.set_xscale("log")
    plot.xaxis.set_major_locator(LogLocator(subs=(1,) if high > 200 * low else (1, 2, 5)))
    plot.xaxis.set_major_formatter("{x:g}")
    plot.xaxis.set_minor_formatter(NullFormatter())
