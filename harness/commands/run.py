"""The `run` command."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...analysis.tables.frames import Results
from ...corpora import SpanrefError
from ...corpora.builtin.named import DataFolders, check_data_folders
from ...corpora.errors import log
from ...experiments.settings.files import PACKED_STUDIES
from ..catalogue import load_study
from ..jobs.base import jobs_to_do
from ..jobs.rehearsal import engine_starts
from ..packs.built_in import unpack_study
from ..results.report_files import write_report
from ..scheduling.failures import summary
from ..scheduling.queue import do_in_rounds
from ..scheduling.starting import start_study
from ..store.manifest import open_folders
from .report import report


def run(
    study: str | Path,
    *,
    data: DataFolders = None,
    out: str | Path | None = None,
    store: str | Path | None = None,
    models: Sequence[str] = (),
    only: Mapping[str, Any] | None = None,
    changes: Mapping[str, Any] | None = None,
    source_free: bool | None = None,
    workers: int | None = None,
) -> Results:
    """Train and generate whatever the store lacks, then write the report into `out`.

    `out` defaults to spanref-out/NAME, with the store spanref-out/store that all such studies
    share. A given `out` holds its own store, unless `store` names another.

    `models` replace the study's, `changes` set dotted keys of its file, and `only` keeps some
    values of an axis.

    Models run in `workers` processes: by default one for each GPU, or with none in this process.
    Each engine is tried before any training. After that, a failed job does not stop the others, and
    the error is raised once the report is written.
    """
    if isinstance(study, str) and study in PACKED_STUDIES:
        if models or only:
            raise SpanrefError(f"{study} is finished, so --model and --only cannot change its runs")
        return report(
            unpack_study(study, data, out, store), changes=changes, source_free=source_free
        )
    suite = load_study(study, models, only, changes)
    check_data_folders(data)
    folder, kept = open_folders(suite.name, out, store)
    started = start_study(suite, data, folder, kept, bool(source_free), out is not None)
    starts = engine_starts(jobs_to_do(started.gathered.expected(kept), kept))
    if failed := do_in_rounds(lambda: starts, kept, workers):
        raise SpanrefError(summary(failed, "Nothing was trained. `spanref doctor` checks more."))
    try:
        failed = do_in_rounds(lambda: started.to_do, kept, workers) | started.diverged()
    except BaseException:
        log.info(f"Finished jobs are kept. `spanref report {folder}` shows them.")
        raise
    with started.finishing():
        results = write_report(started.manifest, kept, folder, source_free, None)
    if failed:
        raise SpanrefError(summary(failed, f"The report in {folder} has what finished."))
    return results
