"""A study's missing jobs as Slurm arrays, in which each run waits for its own adapter only."""

import pickle
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from ...corpora import SpanrefError
from ...experiments.site_settings import Site
from ..jobs.base import Job
from ..libraries import optional_library
from ..store.store import Store
from ..store.workspace import Workspace
from .executor import JobError
from .orders import Order
from .queue import do_all
from .slurm_queue import JOB_NAMES, Ticket, queued_jobs, read_ticket, write_ticket

_REQUEUES = 20

Group = list[Job]


@dataclass(frozen=True)
class Submission:
    """The last two map a job's id to the Slurm job that will do it."""

    folder: Path
    submitted: dict[str, str]
    already_queued: dict[str, str]


@dataclass(frozen=True)
class _Task:
    """One element of an array. All elements read one file, which holds each corpus once."""

    order: Path
    keys: list[str]

    def __call__(self) -> None:
        order = pickle.loads(self.order.read_bytes())
        try:
            failed = do_all(order.open(self.keys), order.store)
        except JobError as error:
            raise SpanrefError(error.cause) from None
        if failed:
            raise SpanrefError("\n".join(f"{name}: {cause}" for name, cause in failed.items()))

    def checkpoint(self) -> Any:
        """submitit requeues only a task that has this. All progress is in the store already."""
        return _submitit().helpers.DelayedSubmission(self)


def _submitit() -> Any:
    return optional_library("submitit", "submitting to Slurm", "slurm")


def check_slurm() -> None:
    _submitit()
    if absent := [name for name in ("sbatch", "srun", "squeue") if not shutil.which(name)]:
        raise SpanrefError(f"{absent[0]} is not on the PATH. Submit from a cluster's login node.")


def submit_jobs(
    jobs: Sequence[Job], store: Store, site: Site
) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the Slurm ids of the jobs sent now, and of those that were queued before."""
    in_queue = queued_jobs()
    tickets = {job.key: read_ticket(Workspace(store, job.key)) for job in jobs}
    queued = {key: t.job for key, t in tickets.items() if t and t.job in in_queue}
    needed = {job.needs for job in jobs}
    first = {job.key: job for job in jobs if job.key in needed and job.key not in queued}
    # Slurm is about to drop the runs that waited for an adapter which has to be sent again.
    for job in jobs:
        if job.needs in first:
            queued.pop(job.key, None)
    rest = [job for job in jobs if job.key not in queued and job.key not in first]
    # An element of an array makes all the runs of one adapter, prompted setting or trained tagger.
    groups = _grouped(rest, lambda job: job.needs or (job.planned.setting, job.planned.seed))
    arrays = _Arrays(store, site)
    if sent := arrays.send([[job] for job in first.values()]):
        array, _, element = sent[0].partition("_")
        following = [groups.pop(key) for key in first]
        arrays.send(following, f"{'aftercorr' if element else 'afterok'}:{array}")
    for key in [key for key in queued if key in groups]:
        arrays.send([groups.pop(key)], f"afterok:{queued[key]}")
    for verb in JOB_NAMES:
        arrays.send([group for group in groups.values() if group[0].verb == verb])
    return arrays.sent, {job.planned.id: queued[job.key] for job in jobs if job.key in queued}


def _grouped(jobs: Iterable[Job], key: Callable[[Job], Hashable]) -> dict[Hashable, Group]:
    groups: dict[Hashable, Group] = defaultdict(list)
    for job in jobs:
        groups[key(job)].append(job)
    return groups


class _Arrays:
    def __init__(self, store: Store, site: Site) -> None:
        self._store, self._site = store, site
        self.sent: dict[str, str] = {}

    def send(self, groups: Sequence[Group], dependency: str | None = None) -> list[str]:
        """One array, with an element for each group. Returns their Slurm ids."""
        if not groups:
            return []
        verb, parent = groups[0][0].verb, (self._store.root / "slurm").resolve()
        parent.mkdir(exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=f"{datetime.now():%Y%m%d-%H%M}-{verb}-", dir=parent))
        order = Order([job for group in groups for job in group], self._store)
        (folder / "order.pickle").write_bytes(pickle.dumps(order))
        tasks = [_Task(folder / "order.pickle", [job.key for job in group]) for group in groups]
        try:
            elements = self._executor(folder, verb, dependency).submit_array(tasks)
        except _submitit().core.utils.FailedJobError as error:
            shutil.rmtree(folder)
            earlier = f" {len(self.sent)} other jobs are queued." if self.sent else ""
            said = " ".join(str(error).split()).rstrip(".")
            raise SpanrefError(f"Slurm refused the jobs that {verb}: {said}.{earlier}") from None
        for group, element in zip(groups, elements, strict=True):
            ticket = Ticket(element.job_id, str(element.paths.stdout))
            for job in group:
                write_ticket(Workspace(self._store, job.key), ticket)
                self.sent[job.planned.id] = element.job_id
        return [element.job_id for element in elements]

    def _executor(self, folder: Path, verb: str, dependency: str | None) -> Any:
        asked = self._site.resources("generate" if verb == "generate" else "train")
        flags = {key: value == "true" or value for key, value in asked.sbatch.items()}
        executor = _submitit().SlurmExecutor(folder, max_num_timeout=_REQUEUES)
        executor.update_parameters(
            job_name=JOB_NAMES[verb],
            partition=asked.partition,
            account=asked.account,
            gres="gpu:1" if asked.gpus else None,
            cpus_per_task=asked.cpus,
            mem=asked.memory_gb and f"{asked.memory_gb}G",
            time=asked.minutes,
            array_parallelism=asked.at_once,
            setup=asked.setup,
            dependency=dependency,
            wckey=None,
            stderr_to_stdout=True,
            # Some releases of srun do not inherit it from sbatch.
            srun_args=[f"--cpus-per-task={asked.cpus}"],
            additional_parameters={"requeue": True, "kill-on-invalid-dep": "yes", **flags},
        )
        return executor
