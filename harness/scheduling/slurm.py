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
from ..libraries import require
from ..store.store import Store
from ..store.workspace import Workspace
from .executor import JobError, Work
from .orders import order_for
from .queue import do_all
from .slurm_queue import JOB_NAMES, Ticket, queued_jobs, read_ticket, write_ticket

_REQUEUES = 20

Group = list[Work]


@dataclass(frozen=True)
class Submission:
    """The last two map a job's id to the Slurm job that will do it."""

    folder: Path
    submitted: dict[str, str]
    already_queued: dict[str, str]


@dataclass(frozen=True)
class _Task:
    """One element of an array. All elements read one file, which holds each corpus once."""

    orders: Path
    number: int

    def __call__(self) -> None:
        failed: dict[str, str] = {}
        for order in pickle.loads(self.orders.read_bytes())[self.number]:
            try:
                failed |= do_all(order.open(), order.store)
            except JobError as error:
                failed[order.study.name] = str(error)
        if failed:
            raise SpanrefError("\n".join(f"{name}: {cause}" for name, cause in failed.items()))

    def checkpoint(self) -> Any:
        """submitit requeues only a task that has this. All progress is in the store already."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)


def check_slurm() -> None:
    require("submitting to Slurm", ["submitit"], "slurm")
    if absent := [name for name in ("sbatch", "srun", "squeue") if not shutil.which(name)]:
        raise SpanrefError(f"{absent[0]} is not on the PATH. Submit from a cluster's login node.")


def submit_jobs(
    works: Sequence[Work], store: Store, site: Site
) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the Slurm ids of the jobs sent now, and of those that were queued before."""
    in_queue = queued_jobs()
    tickets = {work.key: read_ticket(Workspace(store, work.key)) for work in works}
    queued = {key: own.job for key, own in tickets.items() if own and own.job in in_queue}
    training = [work for work in works if work.kind == "adapters" and work.key not in queued]
    # Slurm is about to drop the runs that waited for an adapter which has to be sent again.
    for work in works:
        if any(work.needs == own.key for own in training):
            queued.pop(work.key, None)
    runs = [work for work in works if work.verb == "generate" and work.key not in queued]
    by_adapter = _grouped(runs, lambda work: work.needs or work.job.setting)
    arrays = _Arrays(store, site)
    if trained := arrays.send([[work] for work in training]):
        array, _, element = trained[0].partition("_")
        following = [by_adapter.pop(work.key) for work in training]
        arrays.send(following, f"{'aftercorr' if element else 'afterok'}:{array}")
    for key in [key for key in queued if key in by_adapter]:
        arrays.send([by_adapter.pop(key)], f"afterok:{queued[key]}")
    arrays.send([*by_adapter.values()])
    tagging = (work for work in works if work.verb == "tag" and work.key not in queued)
    arrays.send([*_grouped(tagging, lambda work: (work.job.setting, work.job.seed)).values()])
    return arrays.sent, {work.job.id: queued[work.key] for work in works if work.key in queued}


def _grouped(works: Iterable[Work], key: Callable[[Work], Hashable]) -> dict[Hashable, Group]:
    groups: dict[Hashable, Group] = defaultdict(list)
    for work in works:
        groups[key(work)].append(work)
    return groups


class _Arrays:
    def __init__(self, store: Store, site: Site) -> None:
        self._store, self._site = store, site
        self.sent: dict[str, str] = {}

    def send(self, groups: Sequence[Group], dependency: str | None = None) -> list[str]:
        """One array, with an element for each group. Returns their Slurm ids."""
        from submitit.core.utils import FailedJobError

        if not groups:
            return []
        verb, parent = groups[0][0].verb, (self._store.root / "slurm").resolve()
        parent.mkdir(exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=f"{datetime.now():%Y%m%d-%H%M}-{verb}-", dir=parent))
        orders = [
            [order_for(own, self._store) for own in _grouped(group, lambda w: w.executor).values()]
            for group in groups
        ]
        (folder / "orders.pickle").write_bytes(pickle.dumps(orders))
        tasks = [_Task(folder / "orders.pickle", number) for number in range(len(groups))]
        try:
            jobs = self._executor(folder, verb, dependency).submit_array(tasks)
        except FailedJobError as error:
            shutil.rmtree(folder)
            earlier = f" {len(self.sent)} other jobs are queued." * bool(self.sent)
            said = " ".join(str(error).split()).rstrip(".")
            raise SpanrefError(f"Slurm refused the jobs that {verb}: {said}.{earlier}") from None
        for group, job in zip(groups, jobs, strict=True):
            for work in group:
                ticket = Ticket(job.job_id, str(job.paths.stdout))
                write_ticket(Workspace(self._store, work.key), ticket)
                self.sent[work.job.id] = job.job_id
        return [job.job_id for job in jobs]

    def _executor(self, folder: Path, verb: str, dependency: str | None) -> Any:
        from submitit import SlurmExecutor

        asked = self._site.resources("generate" if verb == "generate" else "train")
        flags = {key: value == "true" or value for key, value in asked.sbatch.items()}
        executor = SlurmExecutor(folder, max_num_timeout=_REQUEUES)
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
