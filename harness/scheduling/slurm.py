"""A study's missing work as Slurm arrays, whose elements wait only for what they need."""

import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from ...corpora import SpanrefError
from ...corpora.errors import prefixed
from ...experiments.design.grouping import grouped
from ...experiments.settings.sites import Site
from ..jobs.base import Job
from ..jobs.deferred import Deferred
from ..store.store import Store
from ..store.workspace import Workspace
from .executor import JobError
from .orders import Order, Surroundings
from .queue import do_all
from .sbatch import new_folder, send, submitit
from .slurm_queue import JOB_NAMES, Ticket, queued_jobs, read_ticket, write_ticket

Work = Job | Deferred

_UNDECIDED = (
    "no value can be chosen, because a job of its search is missing. See `spanref status`, and "
    "submit again."
)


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
            failed = _do(order.open(self.keys), order.store)
        except JobError as error:
            raise SpanrefError(error.cause) from None
        if failed:
            raise SpanrefError("\n".join(f"{name}: {cause}" for name, cause in failed.items()))

    def checkpoint(self) -> Any:
        """submitit requeues only a task that has this. All progress is in the store already."""
        return submitit().helpers.DelayedSubmission(self)


def _do(work: Sequence[Work], store: Store) -> dict[str, str]:
    """Returns the cause of each failure. What waited in vain does not stop the rest."""
    due = {own.id: own.due(store) if isinstance(own, Deferred) else [own] for own in work}
    failed = {name: _UNDECIDED for name, own in due.items() if own is None}
    jobs = {job.key: job for own in due.values() for job in own or ()}
    for job in [*jobs.values()]:
        if job.needs and job.needs not in jobs and not store.has_weights(job.needs):
            failed[jobs.pop(job.key).name] = "its adapter was not trained. See `spanref status`."
    return failed | do_all([*jobs.values()], store)


def submit_work(
    work: Sequence[Work], store: Store, site: Site
) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the Slurm ids of the work sent now, and of that which was queued before."""
    in_queue, by_key = queued_jobs(), {own.key: own for own in work}
    tickets = {key: read_ticket(Workspace(store, key)) for key in by_key}
    queued = {key: t.job for key, t in tickets.items() if t and t.job in in_queue}
    arrays = _Arrays(store, site)
    for stage in _stages(by_key):
        # What is queued does not wait for anything that was sent after it.
        to_send = [own for own in stage if own.key not in queued or arrays.sent.keys() & own.awaits]
        waiting = []
        for element in _elements(to_send, site.resources("generate").runs_a_job):
            ids = ((queued | arrays.sent).get(key) for own in element for key in own.awaits)
            waiting.append(((element[0].verb, *dict.fromkeys(filter(None, ids))), element))
        for (_, *awaited), elements in grouped(waiting).items():
            # However those end: an adapter that diverged must not hold up the others' runs.
            arrays.send(elements, ":".join(["afterany", *awaited]) if awaited else None)
    sent = {by_key[key].id: job for key, job in arrays.sent.items()}
    return sent, {by_key[key].id: job for key, job in queued.items() if key not in arrays.sent}


def _stages(by_key: Mapping[str, Work]) -> list[list[Work]]:
    """Each waits only for those before it. Within one, training comes first."""

    @cache
    def depth(key: str) -> int:
        return max((depth(own) + 1 for own in by_key[key].awaits if own in by_key), default=0)

    in_order = sorted(by_key.values(), key=lambda own: (depth(own.key), own.verb != "train"))
    return [*grouped((depth(own.key), own) for own in in_order).values()]


def _elements(work: Sequence[Work], runs_a_job: int) -> Iterator[list[Work]]:
    """An engine takes minutes to start, so it makes several runs. A tagger is trained once."""
    alike = (((own.verb, own.loads or own.key), own) for own in work)
    for (verb, _), shared in grouped(alike).items():
        size = runs_a_job if verb == "generate" else len(shared)
        yield from (shared[first : first + size] for first in range(0, len(shared), size))


class _Arrays:
    def __init__(self, store: Store, site: Site) -> None:
        self._store, self._site = store, site
        self.sent: dict[str, str] = {}

    def send(self, groups: Sequence[Sequence[Work]], dependency: str | None) -> None:
        """One array, with an element for each group."""
        verb, jobs = groups[0][0].verb, [job for group in groups for job in group]
        asked = self._site.resources("generate" if verb == "generate" else "train")
        gpus, folder = asked.gpus * max(job.gpus for job in jobs), new_folder(self._store, verb)
        (folder / "order.pickle").write_bytes(pickle.dumps(Order(jobs, self._store, gpus)))
        tasks = [_Task(folder / "order.pickle", [job.key for job in group]) for group in groups]
        try:
            tickets = send(tasks, folder, JOB_NAMES[verb], asked, gpus, dependency)
        except SpanrefError as error:
            earlier = f" {len(self.sent)} other jobs are queued." if self.sent else ""
            raise SpanrefError(f"Slurm refused the jobs that {verb}: {error}.{earlier}") from None
        for group, ticket in zip(groups, tickets, strict=True):
            for job in group:
                write_ticket(Workspace(self._store, job.key), ticket)
                self.sent[job.key] = ticket.job


def submit_call(call: Callable[[], None], store: Store, site: Site, gpus: int) -> Ticket:
    """One job that is no part of a study, with what the site gives a run on so many `gpus`."""
    asked, task = site.resources("generate"), partial(_call_in, Surroundings.here(), call)
    with prefixed("Slurm refused the job"):
        folder = new_folder(store, "doctor")
        return send([task], folder, "spanref-doctor", asked, asked.gpus * gpus)[0]


def _call_in(surroundings: Surroundings, call: Callable[[], None]) -> None:
    surroundings.enter()
    call()
