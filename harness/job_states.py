"""What has become of each job of a study, read from its store while it runs or after."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from .manifest import read_manifest
from .store import Kind, Store
from .workspace import TRACEBACK, Workspace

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
    for run in manifest["runs"]:
        if (key := run["adapter"]) and key not in adapters:
            name = run.get("adapter_id", run["id"])
            adapters[key] = JobState("adapter", name, *_state(store, "adapters", key, key))
        state, detail = _state(store, "runs", run["run"], run.get("job"))
        if state == "waiting" and key and adapters[key].state != "done":
            detail = "for its adapter"
        elif state == "waiting" and "job" in run and run["job"] is None:
            detail = "for its data"
        runs[run["id"]] = JobState("run", run["id"], state, detail)
    return *adapters.values(), *runs.values()


def _state(store: Store, kind: Kind, stored: str | None, job: str | None) -> tuple[State, str]:
    if stored and store.has(kind, stored):
        return "done", ""
    if not job or not (workspace := Workspace(store, job)).folder.exists():
        return "waiting", ""
    with workspace.claim() as free:
        state = workspace.state()
    if free and "failure" in state:
        return "failed", f"{state['failure']} ({workspace.folder / TRACEBACK})"
    unit = "steps" if kind == "adapters" else "answers"
    steps = "{} of {} {}".format(*state["steps"], unit) if state.get("steps") else "starting"
    return "interrupted" if free else "running", f"{steps}; {state.get('worker', 'unknown')}"
