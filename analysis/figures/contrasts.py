"""The forest plot of a study's contrasts, all on one scale."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from ..data.evidence import ContrastResult, Evidence
from ..tables.links import to_differences
from ..tables.standard.differences import conclusion_cell, difference_cell, holm_cell, panels
from ..wording import lines_of, wrapped
from .layout import LINE, TALLEST, TWO_COLUMNS, pages
from .links import mark_link

_INK, _BAND = "#1d2430", "#d5dbe3"
# A sweep has contrasts for each cell, which soon outgrow a plot.
_MOST_IN_A_SWEEP = 100
# The plot's left edge and its width, as shares of the figure's, and the inches below it.
_LEFT, _WIDTH, _FOOT = 0.32, 0.25, 0.42
_NAME_WIDTH, _HEADING_WIDTH = 34, 95


class _Row(NamedTuple):
    """A contrast, under the `heading` of what it compares if its own name says only where."""

    name: str
    result: ContrastResult
    heading: str
    opens_a_panel: bool

    @property
    def height(self) -> float:
        headed = self.opens_a_panel and self.heading
        return LINE * sum(lines_of([self.name, *([self.heading] if headed else [])])) + 0.06


def contrast_plots(evidence: Evidence) -> list[Figure]:
    results, margin = evidence.contrasts, evidence.statistics.margin
    if evidence.factors and len(results) > _MOST_IN_A_SWEEP:
        return []
    rows = [
        _Row(
            wrapped(place or title, _NAME_WIDTH),
            result,
            place and wrapped(title, _HEADING_WIDTH),
            n == 0,
        )
        for title, panel in panels(results).items()
        for n, (place, result) in enumerate(panel)
    ]
    found = [result.comparison for result in results if result.comparison]
    low = min([-2 * margin, *(own.overall_ci_low for own in found)])
    high = max([2 * margin, *(own.overall_ci_high for own in found)])
    scale = low - (high - low) / 20, high + (high - low) / 20
    return [
        _plot([page[0]._replace(opens_a_panel=True), *page[1:]], scale, margin)
        for page in pages(rows, lambda row: row.height, TALLEST - _FOOT - 3 * LINE)
    ]


def _plot(rows: Sequence[_Row], scale: tuple[float, float], margin: float) -> Figure:
    """Its y axis is in inches, from the top."""
    height = sum(row.height for row in rows) + 0.05
    figure, foot = Figure(figsize=(TWO_COLUMNS, height + _FOOT)), _FOOT / (height + _FOOT)
    plot: Any = figure.add_axes((_LEFT, foot, _WIDTH, 1 - foot))
    plot.axvspan(-margin, margin, color=_BAND, linewidth=0)
    plot.axvline(0, color="grey", linewidth=0.6)
    beside, edge, top = (
        {"transform": plot.get_yaxis_transform(), "size": 7},
        (0.005 - _LEFT) / _WIDTH,
        0.03,
    )
    for row in rows:
        if row.opens_a_panel and row.heading:
            plate = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
            plot.text(edge, top + 0.03, row.heading, va="top", weight="bold", bbox=plate, **beside)
        top += row.height
        middle = top - (LINE * lines_of([row.name])[0] + 0.06) / 2
        plot.text(edge, middle, row.name, va="center", **beside)
        words = _in_words(row.result)
        text = plot.text(1.04, middle, words, va="center", **beside)
        if found := row.result.comparison:
            plot.plot(
                [found.overall_ci_low, found.overall_ci_high], [middle] * 2, color=_INK, lw=1.2
            )
            face = _INK if found.conclusion in ("better", "worse") else "white"
            plot.plot(
                found.difference, middle, "o", color=_INK, markerfacecolor=face, markersize=3.5
            )
            if row.result.first_runs:
                mark_link(text, [to_differences(words, *row.result.first_runs)])
    plot.set(xlim=scale, ylim=(height, 0), yticks=[])
    plot.set_xlabel(f"Difference in F1, with its 95% interval; the band is ±{margin}", size=7)
    plot.locator_params("x", nbins=4)
    plot.tick_params(labelsize=7)
    plot.spines["left"].set_visible(False)
    return figure


def _in_words(result: ContrastResult) -> str:
    if not result.comparison:
        return conclusion_cell(result).text
    p = f", p {holm_cell(result).text}" if result.conclusion else ""
    return f"{difference_cell(result, 3).text}{p}, {conclusion_cell(result).text}"
