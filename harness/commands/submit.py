"""The `submit` command."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...corpora import SpanrefError
from ...corpora.builtin.named import DataFolders, check_data_folders
from ...experiments.planning.loading import load_site
from ..catalogue import load_study
from ..jobs.base import jobs_to_do
from ..scheduling.failures import summary
from ..scheduling.queue import do_in_rounds
from ..scheduling.sbatch import check_slurm
from ..scheduling.slurm import Submission, Work, submit_work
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
    started = start_study(
        suite, data, folder, kept, bool(source_free), out is not None, settings.job_precision()
    )
    gathered = started.gathered
    due = {job.key for job in gathered.due(kept)}  # A stop of an adapter that diverged is not.
    work: list[Work] = [job for job in jobs_to_do(gathered.certain, kept) if job.key in due]
    work += [own for own in gathered.deferred if not own.is_over(kept)]
    sent = submit_work([own for own in work if own.needs_device], kept, settings)
    if failed := do_in_rounds(lambda: [job for job in started.to_do if not job.needs_device], kept):
        raise SpanrefError(summary(failed, "The other jobs are queued."))
    return Submission(folder, *sent)
