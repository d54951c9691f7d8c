"""The `submit` command."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...corpora import SpanrefError
from ...corpora.builtin import DataFolders, check_data_folders
from ...experiments.loading import load_site
from ..jobs.catalogue import load_study
from ..scheduling.failures import summary
from ..scheduling.queue import do_all
from ..scheduling.slurm import Submission, check_slurm, submit_jobs
from ..scheduling.starting import start_study
from ..store.manifest import open_folders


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
    suite = load_study(study, models, only, changes)
    check_data_folders(data)
    settings = load_site(site, suite)
    check_slurm()
    folder, kept = open_folders(suite.name, out, store)
    jobs = start_study(suite, data, folder, kept, bool(source_free), settings.job_precision()).to_do
    sent = submit_jobs([job for job in jobs if job.needs_device], kept, settings)
    if failed := do_all([job for job in jobs if not job.needs_device], kept):
        raise SpanrefError(summary(failed, "The other jobs are queued."))
    return Submission(folder, *sent)
