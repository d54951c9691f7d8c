"""Every figure of a report, as PDF and PNG."""

import io
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from ..data.evidence import Evidence
from ..tables.standard.differences import Panels
from .contrasts import contrast_plot
from .curves import curve_plots, points
from .stages import Funnel, stage_plot
from .sweeps import sweep_plots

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


def figure_files(evidence: Evidence, panels: Panels, funnels: Sequence[Funnel]) -> dict[str, bytes]:
    with matplotlib.rc_context(_STYLE):
        figures = {"stages": stage_plot(funnels), **curve_plots(points(evidence))}
        figures |= sweep_plots(evidence)
        if panels:
            figures["contrasts"] = contrast_plot(panels, evidence.statistics.margin)
        return {
            f"{name}.{kind}": _saved(figure, kind)
            for name, figure in figures.items()
            for kind in ("pdf", "png")  # The first sets the layout, and text is wider in a PDF.
        }


def _saved(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    # Without a date, the same results give the same file.
    figure.savefig(
        file, format=kind, dpi=200, metadata={"CreationDate": None} if kind == "pdf" else None
    )
    figure.set_layout_engine(None)  # Laying it out is half the work, and once serves every kind.
    return file.getvalue()
