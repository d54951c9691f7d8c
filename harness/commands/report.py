"""The `report` command."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...analysis.tables.frames import Results
from ...corpora import SpanrefError
from ...corpora.builtin.named import DataFolders
from ..packs.archive import is_pack
from ..packs.opening import open_stored
from ..results.amending import amended
from ..results.report_files import write_report
from ..results.scoring import check_formats
from ..store.manifest import MANIFEST


def report(
    folder: str | Path,
    *,
    out: str | Path | None = None,
    changes: Mapping[str, Any] | None = None,
    data: DataFolders = None,
    run_plugins: bool = False,
    source_free: bool | None = None,
    browse: int | None = None,
    all_tables: bool = False,
) -> Results:
    """Score again the study in a `folder`, finished or not, or in a pack, and write its report.

    The report goes to `out`, by default the study's own folder. `changes` set dotted keys that need
    no model, for this report alone. A pack without its corpus needs `data`, and its plug-ins are
    run only with `run_plugins`.

    By default the report holds no text of a restricted corpus, nor any if it was run
    `source_free`. Its browser holds `browse` documents of each corpus, or as many as fit. With
    `all_tables`, every table is written as Markdown and LaTeX, and not only the main ones.
    """
    source, out = Path(folder), Path(folder if out is None else out)
    in_place = out.resolve() == source.resolve()
    if in_place and is_pack(source):
        raise SpanrefError(f"{source} is a pack. Name a folder for its report with --out.")
    if out.is_file() and not in_place:
        raise SpanrefError(f"--out {out}: it is a file, and a report needs a folder")
    if (out / MANIFEST).exists() and not in_place:
        raise SpanrefError(f"--out {out}: it holds a study, whose report would be replaced")
    manifest, store = open_stored(source, data, run_plugins)
    check_formats(manifest)
    manifest = amended(manifest, store, changes or {})
    how = {"tracked": in_place and not changes, "all_tables": all_tables}
    return write_report(manifest, store, out, source_free, browse, **how)
