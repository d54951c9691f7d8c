"""Every figure of a report. The page and the saved files show the same drawing."""

import io
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from ..data.evidence import Evidence
from .contrasts import contrast_plot
from .curves import curve_plots, points
from .stages import Funnel, stage_plot
from .sweeps import sweep_plots

_STYLE: Any = {
    "font.size": 8,
    "text.parse_math": False,  # a name with $ stays text
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "spanref",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "hatch.linewidth": 0.5,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
}
# Without a date, the same results give the same file. The first kind sets the layout.
_METADATA = {
    "pdf": {"CreationDate": None},
    "png": None,
    "svg": dict.fromkeys(("Creator", "Date", "Format", "Type")),
}


def saved_figures(evidence: Evidence, funnels: Sequence[Funnel]) -> dict[str, dict[str, bytes]]:
    """Those with something to show, by name and then by kind of file."""
    with matplotlib.rc_context(_STYLE):
        figures = {"stages": stage_plot(funnels), "contrasts": contrast_plot(evidence)}
        figures |= curve_plots(points(evidence)) | sweep_plots(evidence)
        return {
            name: {kind: _saved(figure, kind) for kind in _METADATA}
            for name, figure in figures.items()
            if figure
        }


def _saved(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=kind, dpi=200, metadata=_METADATA[kind])
    figure.set_layout_engine(None)  # Laying it out is half the work, and once serves every kind.
    return file.getvalue()
