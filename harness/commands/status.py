"""The `status` command: what has become of each job of a study, while it runs or after."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

from ...experiments.design.factors import of_training
from ..results.chosen import chosen_runs
from ..scheduling.failures import divergence_cause
from ..scheduling.slurm_queue import queued_jobs, read_ticket
from ..store.manifest import read_manifest
from ..store.store import Store
from ..store.workspace import TRACEBACK, Workspace

State = Literal["done", "running", "failed", "interrupted", "waiting"]


@dataclass(frozen=True)
class JobState:
    kind: Literal["adapter", "run"]
    id: str
    state: State
    detail: str = ""
    factors: dict[str, str] = field(default_factory=dict)


def status(folder: str | Path) -> tuple[JobState, ...]:
    """The adapters, then the runs, of the study that was last started in `folder`."""
    manifest, store = read_manifest(Path(folder))
    entries = chosen_runs(manifest, store)
    awaited = {entry.adapter for entry in entries if not entry.run}
    adapters: dict[str, JobState] = {}
    runs: dict[str, JobState] = {}
    queue = cache(queued_jobs)
    for entry in entries:
        factors = entry.settled_at.factors
        if (key := entry.adapter) and key not in adapters:
            unreached = (own for own, stop in entry.stops.items() if stop.loss is None)
            if entry.stopped:
                after = [*entry.stops.values()][-1].after
                state, detail = "done", f"halving stopped it after {100 * after:g}% of its steps"
            elif not store.divergence(key) and (stop := next(unreached, None)):
                state, detail = _unfinished(store, stop, "steps", queue)
            elif store.has_weights(key):
                state, detail = "done", ""
            elif key not in awaited:
                state, detail = "done", "its weights are deleted, and no run needs them"
            elif store.divergence(key):
                state, detail = "failed", divergence_cause(store, key)
            else:
                state, detail = _unfinished(store, key, "steps", queue)
            name = entry.adapter_id or entry.id
            adapters[key] = JobState("adapter", name, state, detail, of_training(factors))
        if entry.run:
            state, detail = "done", ""
        elif entry.stopped:
            state, detail = "done", "halving stopped its adapter"
        elif entry.has_diverged(store):
            state, detail = "failed", "its adapter diverged"
        elif key and adapters[key].state != "done":
            state, detail = "waiting", "for its adapter"
        elif not manifest.corpus_of(entry.at).key:
            state, detail = "waiting", "for its data"
        elif entry.options:
            state, detail = "waiting", "for the choice on development data"
        else:
            begun = entry.job and Workspace(store, entry.job).folder.exists()
            job = entry.job if begun else entry.choice
            state, detail = _unfinished(store, job, "answers", queue)
        runs[entry.id] = JobState("run", entry.id, state, detail, factors)
    return *adapters.values(), *runs.values()


def _unfinished(
    store: Store, job: str | None, unit: str, queue: Callable[[], dict[str, str]]
) -> tuple[State, str]:
    if not job or not (workspace := Workspace(store, job)).folder.exists():
        return "waiting", ""
    with workspace.claim() as free:
        state, ticket = workspace.state(), read_ticket(workspace)
    if free and "failure" in state:
        return "failed", f"{state['failure']} ({workspace.folder / TRACEBACK})"
    steps = "{} of {} {}".format(*state["steps"], unit) if state.get("steps") else "starting"
    if free and ticket and ticket.job in queue():
        return "waiting", f"Slurm job {ticket.job} is {queue()[ticket.job]}"
    if free and ticket:
        return "interrupted", f"{steps}; Slurm job {ticket.job} has ended ({ticket.log})"
    parts = steps, "" if free else state.get("detail"), state.get("worker", "unknown")
    return "interrupted" if free else "running", "; ".join(filter(None, parts))
