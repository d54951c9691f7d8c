"""A bar for each system: its F1, and then what each stage took, up to 1."""

from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from ...experiments.design.grouping import grouped
from ...scorers.fates import Stage
from ..data.runs import RunResult, mean_f1_lost
from ..data.systems import System
from ..tables.links import behind
from ..tables.measures import measured
from ..wording import lines_of, wrapped
from .layout import LINE, ONE_COLUMN, TALLEST, filled, pages
from .links import mark_link


class PartStyle(NamedTuple):
    """How a part of a bar looks, and what it stands for."""

    colour: str
    hatch: str
    meaning: str


# Warm colours are the format's, and cool ones the model's.
STAGE_STYLES: dict[Stage, PartStyle] = {
    "parsing": PartStyle("#c43c1c", "xxxx", "the model wrote the span, and the parser lost it"),
    "grounding": PartStyle("#f0a53a", "////", "the right mention was placed wrongly, or nowhere"),
    "limit": PartStyle("#8c6d31", "\\\\\\\\", "the output was cut short before the span"),
    "threshold": PartStyle("#1d2430", "----", "the span was found, with too little confidence"),
    "labels": PartStyle("#6a51a3", "++++", "the right offsets, with another label"),
    "boundaries": PartStyle("#56b4e9", "||||", "the right label, on a span that only overlaps"),
    "spurious": PartStyle("#d98cc8", "....", "any other false positive"),
    "missed": PartStyle("#a5abb3", "", "the model never wrote the span"),
}
_KEPT = PartStyle("#00876c", "", "")
# In inches.
_BAR, _GAP, _FOOT, _MARGIN = 0.12, 0.07, 0.58, 0.08
_NAME_WIDTH = 40
MOST_BARS = 120


def stages_of(runs: Iterable[RunResult]) -> dict[Stage, PartStyle]:
    """For a legend. Few studies have a threshold."""
    has_one = any(run.row["f1_lost_threshold"] is not None for run in runs)
    return {stage: own for stage, own in STAGE_STYLES.items() if has_one or stage != "threshold"}


def f1_lost_plots(systems: Sequence[System]) -> list[Figure]:
    """Of a sweep that is too large, only each system's best cell."""
    if len(systems) > MOST_BARS and any(system.at.factors for system in systems):
        cells = grouped((system.at.without_factors(), system) for system in systems)
        systems = [max(own, key=_f1) for own in cells.values()]
    figures = []
    by_place = grouped((system.place, system) for system in systems)
    in_order = [(system, n == 0) for own in by_place.values() for n, system in enumerate(own)]
    for page in pages(in_order, lambda row: _height(*row), TALLEST - _FOOT - 3 * LINE):
        figures.append(_plot([(page[0][0], True), *page[1:]]))
    return figures


def _f1(system: System) -> float:
    return fmean(run.row["f1"] for run in system.finished) if system.finished else 0


def _texts(system: System, is_first: bool) -> list[str]:
    return [wrapped(text, _NAME_WIDTH) for text in (system.place, system.name)[not is_first :]]


def _height(system: System, is_first: bool) -> float:
    return LINE * sum(lines_of(_texts(system, is_first))) + _BAR + _GAP * (1 + is_first)


def _plot(rows: Sequence[tuple[System, bool]]) -> Figure:
    """Its y axis is in inches, from the top."""
    height = sum(_height(*row) for row in rows)
    figure = Figure(figsize=(ONE_COLUMN, height + _FOOT))
    side, foot = _MARGIN / ONE_COLUMN, _FOOT / (height + _FOOT)
    plot: Any = figure.add_axes((side, foot, 1 - 2 * side, 1 - foot))
    top = 0.0
    for system, is_first in rows:
        *heading, name = _texts(system, is_first)
        if heading:
            plot.text(0, top + _GAP / 2, heading[0], va="top", weight="bold")
        top += _height(system, is_first)
        above = top - _GAP - _BAR
        plot.text(0, above - 0.015, name, va="bottom", size=7)
        plot.text(
            1, above - 0.015, measured("f1", system.runs).text, va="bottom", ha="right", size=7
        )
        if system.finished:
            _draw_bar(plot, system, above)
    plot.set(xlim=(0, 1), ylim=(height, 0), yticks=[])
    plot.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "0.25", "0.5", "0.75", "1"], size=7)
    plot.spines["left"].set_visible(False)
    parts = {"F1": _KEPT, **stages_of(run for system, _ in rows for run in system.runs)}
    marks = [Patch(**filled(style.colour, style.hatch)) for style in parts.values()]
    spacing = {"handlelength": 1.2, "columnspacing": 0.9, "handletextpad": 0.4, "borderaxespad": 0}
    figure.legend(marks, parts, loc="lower center", ncols=4, frameon=False, fontsize=7, **spacing)
    return figure


def _draw_bar(plot: Any, system: System, top: float) -> None:
    parts = [("F1", _f1(system), _KEPT, "correct")]
    for stage, share in mean_f1_lost(system.finished).items():
        parts.append((stage, share or 0, STAGE_STYLES[stage], f"f1_lost_{stage}"))
    left = 0.0
    for name, share, style, measure in parts:
        if share > 0:
            part = plot.add_patch(
                Rectangle((left, top), share, _BAR, **filled(style.colour, style.hatch))
            )
            mark_link(part, behind(measure, system.finished, f"{system.name}, {name} {share:.3f}"))
        left += share
