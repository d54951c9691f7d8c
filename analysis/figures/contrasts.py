"""The forest plot of a study's contrasts."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..data.evidence import ContrastResult, Evidence
from ..tables.links import to_differences
from ..tables.standard.differences import difference_cell, holm_cell, panels, verdict_cell
from ..wording import lines_of, wrapped
from .links import mark_link

_INK, _BAND, _DOCUMENTS = "#1d2430", "#d5dbe3", "#8fa3bf"
# A sweep has contrasts for each cell, which soon outgrow a plot.
_MOST_IN_A_SWEEP = 100


def contrast_plot(evidence: Evidence) -> Figure | None:
    results, margin = evidence.contrasts, evidence.statistics.margin
    if not results or (evidence.factors and len(results) > _MOST_IN_A_SWEEP):
        return None
    compared = panels(results)
    titles = [wrapped(title, 60) for title in compared]
    places = [[wrapped(place) for place, _ in panel] for panel in compared.values()]
    heights = [len(names) * max(lines_of(names)) + 0.4 for names in places]
    height = 0.2 * sum(heights) + 0.4 * len(titles) + 0.15 * sum(lines_of(titles)) + 0.45
    figure = Figure(figsize=(9.5, height), layout="constrained")
    plots = figure.subplots(len(titles), squeeze=False, height_ratios=heights)[:, 0]
    for plot, title, names, panel in zip(plots, titles, places, compared.values(), strict=True):
        plot.axvspan(-margin, margin, color=_BAND, linewidth=0)
        plot.axvline(0, color="grey", linewidth=0.6)
        for row, (_, result) in enumerate(panel):
            words = _in_words(result)
            text = plot.text(1.01, row, words, va="center", transform=plot.get_yaxis_transform())
            if result.comparison:
                _draw_contrast(plot, row, result)
            if result.comparison and result.first_runs:
                mark_link(text, [to_differences(words, *result.first_runs)])
        plot.set_yticks(range(len(panel)), names)
        plot.set(title=title, ylim=(len(panel) - 0.3, -0.7), xmargin=0.08)
        plot.locator_params("x", nbins=6)
    plots[-1].set_xlabel(_caption(results, margin))
    return figure


def _draw_contrast(plot: Axes, row: int, result: ContrastResult) -> None:
    found = result.comparison
    assert found
    plot.hlines(row, found.overall_ci_low, found.overall_ci_high, color=_INK, linewidth=1.2)
    if result.several_runs:
        plot.hlines(row, found.ci_low, found.ci_high, color=_DOCUMENTS, linewidth=6, zorder=1.5)
    plot.plot(found.difference, row, "o", color=_INK, markersize=3.5)


def _in_words(result: ContrastResult) -> str:
    words = [difference_cell(result, 3, overall=True).text]
    if result.comparison:
        words.append(verdict_cell(result, overall=True).text)
    if result.overall_p_holm is not None:
        words.append(f"Holm p {holm_cell(result, overall=True).text}")
    return ", ".join(words)


def _caption(results: Sequence[ContrastResult], margin: float) -> str:
    several = any(result.several_runs for result in results)
    interval = "overall 95% interval" if several else "95% interval"
    lines = [f"Difference in F1, with its {interval}; the band is ±{margin}"]
    if several:
        lines.append("The thick bar covers documents only")
    if any(result.comparison and not result.several_runs for result in results):
        where = "A line with no bar has one run a side:" if several else "With one run a side,"
        lines.append(f"{where} seeds were not measured")
    return "\n".join(lines)
