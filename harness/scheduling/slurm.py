"""A study's missing jobs as Slurm arrays, in which each run waits for its own adapter only."""

import pickle
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ...corpora import SpanrefError
from ...corpora.errors import prefixed
from ...experiments.design.grouping import grouped
from ...experiments.planning.runs import PlannedRun
from ...experiments.settings.sites import Site
from ..jobs.base import Job
from ..jobs.choice import Choice
from ..jobs.gathering import jobs_to_do
from ..store.store import Store
from ..store.workspace import Workspace
from .executor import JobError
from .orders import Order, Surroundings
from .queue import do_all
from .sbatch import new_folder, send, submitit
from .slurm_queue import JOB_NAMES, Ticket, queued_jobs, read_ticket, write_ticket

Group = Sequence[Job] | Sequence[Choice]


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
            failed = do_all([*_jobs_in(order.open(self.keys), order.store)], order.store)
        except JobError as error:
            raise SpanrefError(error.cause) from None
        if failed:
            raise SpanrefError("\n".join(f"{name}: {cause}" for name, cause in failed.items()))

    def checkpoint(self) -> Any:
        """submitit requeues only a task that has this. All progress is in the store already."""
        return submitit().helpers.DelayedSubmission(self)


def _jobs_in(ordered: Sequence[Job | Choice], store: Store) -> Iterator[Job]:
    for item in ordered:
        if not isinstance(item, Choice):
            yield item
        elif option := item.chosen(store):
            yield from jobs_to_do(option.jobs, store)
        else:
            raise SpanrefError(
                f"{item.planned.id}: no value can be chosen, because a run on development data is "
                "missing or every value diverged. See `spanref status`, and submit again."
            )


def submit_jobs(
    jobs: Sequence[Job], choices: Sequence[Choice], store: Store, site: Site
) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the Slurm ids of the jobs sent now, and of those that were queued before."""
    in_queue = queued_jobs()
    tickets = {job.key: read_ticket(Workspace(store, job.key)) for job in (*jobs, *choices)}
    queued = {key: t.job for key, t in tickets.items() if t and t.job in in_queue}
    arrays = _Arrays(store, site)
    _send_jobs(jobs, queued, arrays)
    _send_choices(choices, queued, arrays)
    sent, before = (
        {job.planned.id: ids[job.key] for job in (*jobs, *choices) if job.key in ids}
        for ids in (arrays.sent, queued)
    )
    order = {slurm_id: place for place, slurm_id in enumerate(arrays.sent.values())}
    return dict(sorted(sent.items(), key=lambda item: order[item[1]])), before


def _send_jobs(jobs: Sequence[Job], queued: dict[str, str], arrays: "_Arrays") -> None:
    """Any that must be sent again are taken out of `queued`."""
    needed = {job.needs for job in jobs}
    first = {job.key: job for job in jobs if job.key in needed and job.key not in queued}
    # Slurm is about to drop the runs that waited for an adapter which has to be sent again.
    for job in jobs:
        if job.needs in first:
            queued.pop(job.key, None)
    rest = [job for job in jobs if job.key not in queued and job.key not in first]
    # An element of an array makes all the runs of one adapter, prompted setting or trained tagger.
    groups = grouped((job.needs or _untrained_group(job), job) for job in rest)
    if sent := arrays.send([[job] for job in first.values()]):
        array, _, element = sent[0].partition("_")
        following = [groups.pop(key) for key in first]
        arrays.send(following, f"{'aftercorr' if element else 'afterok'}:{array}")
    for key in [key for key in queued if key in groups]:
        arrays.send([groups.pop(key)], f"afterok:{queued[key]}")
    for verb in JOB_NAMES:
        arrays.send([group for group in groups.values() if group[0].verb == verb])


def _untrained_group(job: Job[PlannedRun]) -> Hashable:
    return job.planned.setting, job.planned.seed, *job.planned.factors.items()


def _send_choices(choices: Sequence[Choice], queued: dict[str, str], arrays: "_Arrays") -> None:
    """Each waits until its trials have ended in any way, since one that diverged only loses."""
    waiting = []
    for choice in {choice.key: choice for choice in choices}.values():
        trials = [trial.key for trial in choice.trials]
        # One that is queued does not wait for a trial that was sent after it.
        if choice.key not in queued or arrays.sent.keys() & trials:
            queued.pop(choice.key, None)
            awaited = (arrays.sent.get(key) or queued.get(key) for key in trials)
            waiting.append(((choice.verb, *dict.fromkeys(filter(None, awaited))), [choice]))
    for (_, *awaited), groups in grouped(waiting).items():
        arrays.send(groups, ":".join(["afterany", *awaited]) if awaited else None)


class _Arrays:
    def __init__(self, store: Store, site: Site) -> None:
        self._store, self._site = store, site
        self.sent: dict[str, str] = {}

    def send(self, groups: Sequence[Group], dependency: str | None = None) -> list[str]:
        """One array, with an element for each group. Returns their Slurm ids."""
        if not groups:
            return []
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
        return [ticket.job for ticket in tickets]


def submit_call(call: Callable[[], None], store: Store, site: Site, gpus: int) -> Ticket:
    """One job that is no part of a study, with what the site gives a run on so many `gpus`."""
    asked, task = site.resources("generate"), partial(_call_in, Surroundings.here(), call)
    with prefixed("Slurm refused the job"):
        folder = new_folder(store, "doctor")
        return send([task], folder, "spanref-doctor", asked, asked.gpus * gpus)[0]


def _call_in(surroundings: Surroundings, call: Callable[[], None]) -> None:
    surroundings.enter()
    call()
