"""Precision against recall as a threshold falls, and confidence against precision."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from ...experiments.design.axes import axes_in
from ...experiments.design.conditions import label, varying
from ...experiments.design.factors import SELECTED, THRESHOLD, is_factor
from ...experiments.design.grouping import grouped
from ..data.evidence import Evidence
from ..data.runs import RunResult
from ..wording import wrapped
from .layout import LEGEND_WIDTH, Palette, Styles, flowed

# The precision of fewer spans is mostly noise.
_FEWEST_IN_A_BIN = 5


class _Series(NamedTuple):
    name: str
    run: RunResult


def confidence_plots(evidence: Evidence, palette: Palette) -> list[Figure]:
    """A line for each run, in the style of its system."""
    runs = _to_draw(evidence.once_each())
    places = [run.condition for run in runs]
    axes = [*axes_in("prompting", "decoding", "training"), "system"]
    apart = varying(places, [axis for axis in axes if axis not in ("format", "grounder")])
    apart += [name for name in varying(places) if name != THRESHOLD and is_factor(name)]
    series = [
        _Series(wrapped(label(at, [*apart, at.naming_axis]), LEGEND_WIDTH), run)
        for run, at in zip(runs, places, strict=True)
    ]
    styles = palette.styles((own.name, own.run.condition) for own in series)
    by_panel = grouped((" · ".join(own.run.condition.on(("task", "split"))), own) for own in series)
    panels = [
        partial(draw, wrapped(title, 36), own, styles)
        for title, own in by_panel.items()
        for draw in (_precision_and_recall, _reliability)
    ]
    return flowed(panels, 3.0, 2.4, styles) if panels else []


def _to_draw(runs: Sequence[RunResult]) -> list[RunResult]:
    """Not the cells of a search that has a winner, nor one run again under another threshold."""
    runs = [run for run in runs if run.outcome.ranking]
    tuned = {n for run in runs for n, value in run.condition.factors.items() if value == SELECTED}
    kept = (run for run in runs if run.chosen or tuned.isdisjoint(run.condition.factors))
    once = {(run.condition.replace(**{THRESHOLD: ""}), run.seeds): run for run in kept}
    return [*once.values()]


def _precision_and_recall(title: str, series: Sequence[_Series], styles: Styles, plot: Any) -> None:
    for name, run in series:
        right, wrong = np.transpose(run.outcome.ranking["from_the_top"])
        recall = right / max(run.row["gold"], 1)
        plot.plot(
            recall, right / (right + wrong), **styles[name], markevery=[-1], markersize=4, lw=1
        )
    plot.set(title=title, xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))


def _reliability(title: str, series: Sequence[_Series], styles: Styles, plot: Any) -> None:
    plot.plot([0, 1], [0, 1], color="0.7", linewidth=0.8, linestyle="--")
    for name, run in series:
        bins = [
            (confidence, right / (right + wrong))
            for confidence, right, wrong in run.outcome.ranking["bins"]
            if right + wrong >= _FEWEST_IN_A_BIN
        ]
        if bins:
            plot.plot(*zip(*bins, strict=True), **styles[name], markersize=4, lw=1, clip_on=False)
    plot.set(title=title, xlabel="Confidence", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))
