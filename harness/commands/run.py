"""The commands that take a study: plan, run, submit and report.

What they call is imported late, because pandas and matplotlib would slow every other command.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...corpora import SpanrefError
from ...corpora.builtin import DataFolders, check_data_folders
from ...experiments import Plan
from ...experiments.jobs import plan_of, runs_of
from ...experiments.loading import load_site, load_suite
from ...experiments.narrowing import Narrowing
from ..engines import ENGINE_NAMES
from ..scheduling.failures import summary
from ..scheduling.queue import do_all
from ..scheduling.slurm import Submission, check_slurm, submit_jobs
from ..scheduling.starting import begin_suite, run_suite
from ..store.store import Store
from .plan import survey
from .report import report

if TYPE_CHECKING:
    from ...analysis.results import Results

_DEFAULT_FOLDER = Path("spanref-out")


def plan(
    study: str | Path,
    *,
    data: DataFolders = None,
    out: str | Path | None = None,
    store: str | Path | None = None,
    models: Sequence[str] = (),
    only: Mapping[str, Any] | None = None,
    changes: Mapping[str, Any] | None = None,
    quick: bool = False,
    site: str | Path | None = None,
) -> Plan:
    """The adapters and runs that `run` would need. Works with no data and no model.

    Unless `quick`, it also looks at the store, the data and the tokenizers. With a `site`, it
    plans for that cluster's devices, as `submit` does.
    """
    suite = load_suite(study, ENGINE_NAMES, Narrowing(models, only or {}, changes or {}))
    check_data_folders(data)
    jobs = plan_of(run for part in suite.parts for run in runs_of(part))
    precision = load_site(site, suite).job_precision() if site else None
    return jobs if quick else survey(jobs, suite, data, _store(out, store), precision)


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
) -> "Results":
    """Train and generate whatever the store lacks, then write the report into `out`.

    `out` defaults to spanref-out/NAME, with the store spanref-out/store that all such studies
    share. A given `out` holds its own store, unless `store` names another.

    `models` replace the study's, `changes` set dotted keys of its file, and `only` keeps some
    values of an axis.

    Models run in `workers` processes: by default one for each GPU, or with none in this process.
    A failed job does not stop the others. The error is raised once the report is written.
    """
    suite = load_suite(study, ENGINE_NAMES, Narrowing(models, only or {}, changes or {}))
    check_data_folders(data)
    folder = _DEFAULT_FOLDER / suite.name if out is None else Path(out)
    kept = _store(out, store)
    begun = begin_suite(suite, data, folder, kept, bool(source_free))
    failed = run_suite(begun, folder, kept, workers)
    results = report(folder, source_free=source_free)
    if failed:
        raise SpanrefError(summary(failed, f"The report in {folder} has what finished."))
    return results


def submit(
    study: str | Path,
    *,
    site: str | Path | None = None,
    data: DataFolders = None,
    out: str | Path | None = None,
    store: str | Path | None = None,
    models: Sequence[str] = (),
    only: Mapping[str, Any] | None = None,
    changes: Mapping[str, Any] | None = None,
    source_free: bool | None = None,
) -> Submission:
    """As `run`, but hand the jobs to Slurm and return. `status` and `report` take it from there.

    Jobs that are stored or still queued are left alone. Those that need no device are done here.
    """
    suite = load_suite(study, ENGINE_NAMES, Narrowing(models, only or {}, changes or {}))
    check_data_folders(data)
    settings = load_site(site, suite)
    check_slurm()
    folder, kept = _DEFAULT_FOLDER / suite.name if out is None else Path(out), _store(out, store)
    begun = begin_suite(suite, data, folder, kept, bool(source_free), settings.job_precision())
    here = [work for work in begun.missing if not work.executor.needs_device]
    jobs = submit_jobs([work for work in begun.missing if work not in here], kept, settings)
    if failed := do_all(here, kept):
        raise SpanrefError(summary(failed, "The other jobs are queued."))
    return Submission(folder, *jobs)


def _store(out: str | Path | None, store: str | Path | None) -> Store:
    return Store(Path(store) if store else Path(_DEFAULT_FOLDER if out is None else out) / "store")
