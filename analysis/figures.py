"""The contrast plot and the stage plot, and every figure as PDF and PNG."""

import io
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .curves import curve_plots, points
from .differences import Panels, holm_cell, verdict_cell
from .findings import ContrastResult, Findings
from .funnels import ROUTE_STYLES, STAGES, Funnel, basis
from .sweeps.plots import sweep_plots
from .table import MISSING
from .wording import lines_of, wrapped

_INK, _BAND, _DOCUMENTS = "#1d2430", "#d5dbe3", "#8fa3bf"
_STYLE: Any = {
    "font.size": 8,
    "text.parse_math": False,  # a name with $ stays text
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "axes.spines.top": False,
    "axes.spines.right": False,
    "hatch.linewidth": 0.5,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
}


def figure_files(findings: Findings, panels: Panels, funnels: Sequence[Funnel]) -> dict[str, bytes]:
    with matplotlib.rc_context(_STYLE):
        figures = {"stages": stage_plot(funnels), **curve_plots(points(findings))}
        figures |= sweep_plots(findings)
        if panels:
            figures["contrasts"] = contrast_plot(panels, findings.statistics.margin)
        return {
            f"{name}.{kind}": _saved(figure, kind)
            for name, figure in figures.items()
            for kind in ("pdf", "png")  # The first sets the layout, and text is wider in a PDF.
        }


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


def stage_plot(funnels: Sequence[Funnel]) -> Figure:
    names = [wrapped(" · ".join(filter(None, (f.group, f.name)))) for f in funnels]
    height = (0.13 + 0.13 * max(lines_of(names), default=1)) * len(funnels) + 1.3
    figure = Figure(figsize=(9, height), layout="constrained")
    *stages, routes = figure.subplots(1, 5, sharey=True, width_ratios=[1, 1, 1, 1, 3.2])
    rows = range(len(funnels))
    for plot, stage in zip(stages, STAGES, strict=True):
        cells = [funnel.stages[stage] for funnel in funnels]
        plot.barh(rows, 100, color="#eef1f5")
        plot.barh(rows, [cell.values.get("%") or 0 for cell in cells], color="#aebfd6")
        for row, cell in enumerate(cells):
            plot.text(4, row, cell.text, va="center")
        plot.set(title=stage, xlim=(0, 100), xticks=[], xlabel=f"% of {basis(stage)}")
        plot.spines[["left", "bottom"]].set_visible(False)
    left = [0.0] * len(funnels)
    for route, style in ROUTE_STYLES.items():
        shares = [funnel.routes[route].values.get("%") or 0 for funnel in funnels]
        look = {"color": style.colour, "hatch": style.hatch, "edgecolor": "white", "linewidth": 0}
        routes.barh(rows, shares, left=left, label=route.replace("_", " "), **look)
        left = [before + share for before, share in zip(left, shares, strict=True)]
    for row, funnel in enumerate(funnels):
        if not left[row]:
            routes.text(2, row, "no candidate" if funnel.finished else MISSING, va="center")
    routes.set(title="routes", xlim=(0, 100), xlabel="% of candidates")
    routes.set_ylim(len(funnels) - 0.5, -0.5)
    stages[0].set_yticks(rows, names)
    for plot in (*stages, routes):
        plot.tick_params(left=False)
    figure.legend(
        loc="outside lower center", ncols=len(ROUTE_STYLES), frameon=False, handlelength=1.6
    )
    return figure


def _saved(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    # Without a date, the same results give the same file.
    figure.savefig(
        file, format=kind, dpi=200, metadata={"CreationDate": None} if kind == "pdf" else None
    )
    figure.set_layout_engine(None)  # Laying it out is half the work, and once serves every kind.
    return file.getvalue()
