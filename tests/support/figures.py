"""Saving its figures takes most of a small report's time, so tests save blank ones."""

import io
from unittest.mock import patch

from matplotlib.figure import Figure
from spanref.analysis.figures import files as figures

_REALLY_SAVED = figures._saved


def blank_figures():
    blank = io.BytesIO()
    Figure(figsize=(0.1, 0.1)).savefig(blank, format="png")
    return patch.object(figures, "_saved", lambda figure, kind: blank.getvalue())


def real_figures():
    return patch.object(figures, "_saved", _REALLY_SAVED)
