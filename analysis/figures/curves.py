"""F1 against the size of the training set, and against what each document cost."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from ...experiments.design.axes import (
    FINE_TUNED,
    INAPPLICABLE,
    OWN,
    axes_in,
)
from ...experiments.design.conditions import Condition, label, varying
from ...experiments.design.grouping import grouped
from ..data.evidence import Evidence
from ..data.runs import RunResult, by_condition, is_second_hand
from ..wording import wrapped
from .layout import LEGEND_WIDTH, Palette, Styles, flowed


class Point(NamedTuple):
    """A condition whose runs are all finished. Costs are means for one scored document."""

    at: Condition
    panel: str
    series: str
    scores: list[float]
    training_documents: int | None
    seconds: float | None
    tokens: float | None
    cell: tuple[str, ...] = ()


class _Cost(NamedTuple):
    """What an x axis shows."""

    name: str
    of: Callable[[Point], Any]
    is_logarithmic: bool


def points(evidence: Evidence) -> list[Point]:
    groups = by_condition(evidence.once_each())
    asked = [
        axis for axis in axes_in("prompting", "decoding") if axis not in ("format", "grounder")
    ]
    apart = varying(groups, [*asked, "trained_on"])
    apart += varying([run.condition for run in evidence.with_stage("generation").runs], ["system"])
    whole = {f["task"]: f["documents"] for f in evidence.splits if f["split"] == "train"}
    found = []
    for at, runs in groups.items():
        if not all(run.finished for run in runs):
            continue
        # In a mixture, a size is that of each task's share.
        tasks = runs[0].source_tasks or [at.task]
        most = max(whole.get(task, 0) for task in tasks)
        size = int(at.training_size) if at.training_size.isdigit() else most
        is_trained = at.regime in (FINE_TUNED, INAPPLICABLE) and at.trained_on != INAPPLICABLE
        trained_here = not is_second_hand(runs[0])
        found.append(
            Point(
                at,
                wrapped(f"{at.task} · {at.split}", 36),
                wrapped(label(at, [*apart, at.naming_axis]), LEGEND_WIDTH),
                [run.row["f1"] for run in runs],
                size if size and is_trained and trained_here else None,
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


def curve_plots(found: Sequence[Point], palette: Palette) -> dict[str, list[Figure]]:
    """The axes of time and of size are logarithmic."""
    styles, figures = palette.styles((point.series, point.at) for point in found), {}
    trained = [point for point in found if point.training_documents]
    if len({(point.panel, point.series, point.cell) for point in trained}) < len(trained):
        is_mixed = any(point.at.trained_on != OWN for point in trained)
        name = "Training documents" + (" from each task, at most" if is_mixed else "")
        sizes = [_Cost(name, lambda point: point.training_documents, True)]
        figures["learning-curve"] = _plots(trained, sizes, styles)
    costs = [
        _Cost("Seconds a document, without training", lambda point: point.seconds, True),
        _Cost("Tokens read and generated for a document", lambda point: point.tokens, False),
    ]
    if costs := [cost for cost in costs if any(map(cost.of, found))]:
        figures["cost"] = _plots(found, costs, styles)
    return figures


def _plots(found: Sequence[Point], costs: Sequence[_Cost], styles: Styles) -> list[Figure]:
    by_panel = grouped((point.panel, point) for point in found).values()
    panels = [partial(_draw, own, cost, styles) for own in by_panel for cost in costs]
    drawn = {p.series for p in found if any(cost.of(p) is not None for cost in costs)}
    return flowed(panels, 3.0, 2.2, {name: styles[name] for name in styles if name in drawn})


def _draw(found: Sequence[Point], cost: _Cost, styles: Styles, plot: Any) -> None:
    """A line joins a series's training sizes, and a bar spans its runs."""
    shown = sorted(found, key=lambda point: point.training_documents or 0)
    shown = [point for point in shown if cost.of(point) is not None]
    for (series, _), members in grouped(((p.series, p.cell), p) for p in shown).items():
        xs, scores, style = [*map(cost.of, members)], [p.scores for p in members], styles[series]
        plot.plot(xs, [*map(fmean, scores)], **style, markersize=4, linewidth=1, clip_on=False)
        plot.vlines(xs, [*map(min, scores)], [*map(max, scores)], style["color"], lw=1)
    if shown and cost.is_logarithmic:
        _fit_log_axis(plot, [*map(cost.of, shown)])
    plot.set(title=found[0].panel, xlabel=cost.name, ylabel="F1")
    plot.set_ylim(0, min(1, 0.05 + 1.1 * max(max(point.scores) for point in found)))


def _fit_log_axis(plot: Any, values: Sequence[float]) -> None:
    """Its usual labels need mathematical type, which is off so that names stay text."""
    low, high = plot.set_xlim(min(values) / 2, max(values) * 2)
    plot.set_xscale("log")
    plot.xaxis.set_major_locator(LogLocator(subs=(1,) if high > 200 * low else (1, 2, 5)))
    plot.xaxis.set_major_formatter("{x:g}")
    plot.xaxis.set_minor_formatter(NullFormatter())
