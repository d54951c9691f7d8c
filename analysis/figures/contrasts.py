"""The forest plot of a study's contrasts."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..data.evidence import ContrastResult
from ..tables.standard.differences import Panels, holm_cell, verdict_cell
from ..wording import lines_of, wrapped

_INK, _BAND, _DOCUMENTS = "#1d2430", "#d5dbe3", "#8fa3bf"


def extent(results: Sequence[ContrastResult], margin: float) -> tuple[float, float]:
    """A range that holds every interval and the whole margin."""
    found = [result.comparison for result in results if result.comparison]
    ends = [x for c in found for x in (c.overall_ci_low, c.difference, c.overall_ci_high)]
    ends += [-margin, margin]
    room = 0.08 * (max(ends) - min(ends))
    return min(ends) - room, max(ends) + room


def contrast_plot(panels: Panels, margin: float) -> Figure:
    titles = [wrapped(compared, 60) for compared in panels]
    places = [[wrapped(place) for place, _ in panel] for panel in panels.values()]
    heights = [len(names) * max(lines_of(names)) + 0.4 for names in places]
    height = 0.2 * sum(heights) + 0.4 * len(panels) + 0.15 * sum(lines_of(titles)) + 0.45
    figure = Figure(figsize=(8, height), layout="constrained")
    plots = figure.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0]
    for plot, title, names, panel in zip(plots, titles, places, panels.values(), strict=True):
        plot.axvspan(-margin, margin, color=_BAND, linewidth=0)
        plot.axvline(0, color="grey", linewidth=0.6)
        for row, (_, result) in enumerate(panel):
            _draw_contrast(plot, row, result)
        plot.set_yticks(range(len(panel)), names)
        plot.set(title=title, ylim=(len(panel) - 0.3, -0.7))
        plot.set_xlim(extent([result for _, result in panel], margin))
        plot.locator_params("x", nbins=6)
    results = [result for panel in panels.values() for _, result in panel]
    plots[-1].set_xlabel(_contrast_caption(results, margin))
    return figure


def _draw_contrast(plot: Axes, row: int, result: ContrastResult) -> None:
    words = [verdict_cell(result, overall=True).text]
    if found := result.comparison:
        plot.hlines(row, found.overall_ci_low, found.overall_ci_high, color=_INK, linewidth=1.2)
        if result.several_runs:
            plot.hlines(row, found.ci_low, found.ci_high, color=_DOCUMENTS, linewidth=6, zorder=1.5)
        plot.plot(found.difference, row, "o", color=_INK, markersize=3.5)
    if result.overall_p_holm is not None:
        words.append(f"Holm p {holm_cell(result, overall=True).text}")
    plot.text(1.01, row, ", ".join(words), va="center", transform=plot.get_yaxis_transform())


def _contrast_caption(results: Sequence[ContrastResult], margin: float) -> str:
    several = any(result.several_runs for result in results)
    interval = "overall 95% interval" if several else "95% interval"
    lines = [f"Difference in F1, with its {interval}; the band is ±{margin}"]
    if several:
        lines.append("The thick bar covers documents only")
    if any(result.comparison and not result.several_runs for result in results):
        where = "A line with no bar has one run a side:" if several else "With one run a side,"
        lines.append(f"{where} seeds were not measured")
    return "\n".join(lines)
