"""What has become of each job of a study, read from its store while it runs or after."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from ..scheduling.slurm_queue import queued_jobs, read_ticket
from ..store.manifest import read_manifest
from ..store.store import Kind, Store
from ..store.workspace import TRACEBACK, Workspace

State = Literal["done", "running", "failed", "interrupted", "waiting"]


@dataclass(frozen=True)
class JobState:
    kind: Literal["adapter", "run"]
    id: str
    state: State
    detail: str = ""


def status(folder: str | Path) -> tuple[JobState, ...]:
    """The adapters, then the runs, of the study that was last started in `folder`."""
    manifest, store = read_manifest(Path(folder))
    adapters: dict[str, JobState] = {}
    runs: dict[str, JobState] = {}
    queue = cache(queued_jobs)
    for run in manifest["runs"]:
        if (key := run["adapter"]) and key not in adapters:
            name = run.get("adapter_id", run["id"])
            adapters[key] = JobState("adapter", name, *_state(store, "adapters", key, key, queue))
        state, detail = _state(store, "runs", run["run"], run.get("job"), queue)
        if state != "done" and key and adapters[key].state != "done":
            state, detail = "waiting", "for its adapter"
        elif state == "waiting" and "job" in run and run["job"] is None:
            detail = "for its data"
        runs[run["id"]] = JobState("run", run["id"], state, detail)
    return *adapters.values(), *runs.values()


def _state(
    store: Store,
    kind: Kind,
    stored: str | None,
    job: str | None,
    queue: Callable[[], dict[str, str]],
) -> tuple[State, str]:
    if stored and store.has(kind, stored):
        return "done", ""
    if not job or not (workspace := Workspace(store, job)).folder.exists():
        return "waiting", ""
    with workspace.claim() as free:
        state, ticket = workspace.state(), read_ticket(workspace)
    if free and "failure" in state:
        return "failed", f"{state['failure']} ({workspace.folder / TRACEBACK})"
    unit = "steps" if kind == "adapters" else "answers"
    steps = "{} of {} {}".format(*state["steps"], unit) if state.get("steps") else "starting"
    if free and ticket and ticket.job in queue():
        return "waiting", f"Slurm job {ticket.job} is {queue()[ticket.job]}"
    if free and ticket:
        return "interrupted", f"{steps}; Slurm job {ticket.job} has ended ({ticket.log})"
    return "interrupted" if free else "running", f"{steps}; {state.get('worker', 'unknown')}"
