"""The `report` command."""

from pathlib import Path

from ...analysis.results import Results
from ..results.report_files import write_report
from ..store.manifest import read_manifest


def report(
    folder: str | Path, *, source_free: bool | None = None, browse: int | None = None
) -> Results:
    """Score a study's stored generations again, finished or not, and rewrite its report.

    By default the report holds no text of a restricted corpus, nor any if it was run
    `source_free`. Its browser holds `browse` documents of each corpus, or as many as fit.
    """
    return write_report(*read_manifest(Path(folder)), Path(folder), source_free, browse)
