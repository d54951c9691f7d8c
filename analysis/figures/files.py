"""Every figure of a report. The page and the saved files show the same drawing."""

import io
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from ..data.evidence import Evidence
from ..data.systems import systems_in
from .confidence import confidence_plots
from .contrasts import contrast_plots
from .curves import curve_plots, points
from .f1_lost import f1_lost_plots
from .layout import Palette
from .stages import funnels, stage_plots
from .sweeps import sweep_plots

# A figure's content, by the kind of file.
Saved = dict[str, bytes]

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


def saved_figures(evidence: Evidence, palette: Palette) -> dict[str, dict[str, Saved]]:
    """By subject, and then by the name of the file: one too tall for a page is in several."""
    with matplotlib.rc_context(_STYLE):
        figures = {
            "f1-lost": f1_lost_plots(systems_in(evidence)),
            "stages": stage_plots(funnels(evidence)),
            "contrasts": contrast_plots(evidence),
            "confidence": confidence_plots(evidence, palette),
            **curve_plots(points(evidence), palette),
            **sweep_plots(evidence, palette),
        }
        return {
            name: {
                f"{name}-{number}" if number > 1 else name: {k: _saved(page, k) for k in _METADATA}
                for number, page in enumerate(pages, 1)
            }
            for name, pages in figures.items()
            if pages
        }


def _saved(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=kind, dpi=200, metadata=_METADATA[kind])
    figure.set_layout_engine(None)  # Laying it out is half the work, and once serves every kind.
    return file.getvalue()
