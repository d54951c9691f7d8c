"""A report takes most of a small study's time, so tests make only the parts that they look at."""

from unittest.mock import Mock, patch

from spanref.analysis.figures.files import saved_figures


def no_figures():
    return patch("spanref.analysis.page.report.saved_figures", lambda *_: {})


def real_figures():
    return patch("spanref.analysis.page.report.saved_figures", saved_figures)


def no_tables_or_page():
    """Not for a test which checks that some text is in no file."""
    empty = Mock(parts=[], files=lambda _: {}, summary=tuple, page=lambda *_: "")
    return patch("spanref.harness.results.report_files.Report", lambda *_: empty)
