"""A job as the schedulers see it, and one try at it."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from ...corpora import SpanrefError
from ..store.store import Kind, Store
from ..store.workspace import Attempt, Workspace
from .failures import cause_of, is_disk_full

Update = Callable[[int, int], None]
Watching = Callable[[], AbstractContextManager[Update]]
# `found`: another process has stored it. `held`: another process is at work on it.
Outcome = Literal["done", "found", "held"]


class JobError(Exception):
    """One job failed, and the others can go on. The message is the cause."""


@dataclass(frozen=True, eq=False)
class Work:
    """`key` needs no weights, so it is known before training. `needs` is an adapter's key."""

    executor: "JobSource"
    job: Any
    verb: str
    key: str
    is_stored: Callable[[], bool]
    needs: str | None = None

    @property
    def kind(self) -> Kind:
        return "adapters" if self.verb == "train" else "runs"

    @property
    def name(self) -> str:
        return f"{self.verb} {self.job.id}"

    def manifest_entry(self, engine: str) -> dict[str, Any]:
        """For a run that needs no adapter, and so is stored under the job's own key."""
        return {"run": self.key if self.is_stored() else None, "job": self.key, "engine": engine}


class JobSource(Protocol):
    needs_device: bool

    def work(self) -> Iterator[Work]: ...

    def engines(self) -> set[str]: ...

    def fetch(self, jobs: Sequence[Any]) -> None: ...

    def do(self, job: Any, attempt: Attempt, update: Update) -> None: ...

    def close(self) -> None:
        """Frees the device. A later job loads again what it needs."""
        ...


def try_once(work: Work, store: Store, watching: Watching) -> Outcome:
    """`watching` is entered only if the job really starts."""
    workspace = Workspace(store, work.key)
    with workspace.claim() as claimed:
        if not claimed:
            return "held"
        if not (found := work.is_stored()):
            _do(work, store, workspace, watching)
        workspace.discard()
    return "found" if found else "done"


def record_failure(store: Store, key: str, cause: str, detail: str) -> None:
    """For a failure outside the job itself, so that `status` can name it too."""
    workspace = Workspace(store, key)
    with workspace.claim() as claimed:
        if claimed:
            Attempt(workspace).fail(cause, detail)


def _do(work: Work, store: Store, workspace: Workspace, watching: Watching) -> None:
    attempt = None
    try:
        attempt = Attempt(workspace)
        with watching() as show:

            def update(done: int, total: int) -> None:
                show(done, total)
                attempt.note(done, total)

            work.executor.do(work.job, attempt, update)
    except Exception as error:
        if is_disk_full(error, store.root):
            raise SpanrefError(
                f"{work.name}: the disk is full. Make room for {store.root} and run again."
            ) from None
        if attempt is None:
            raise
        cause = cause_of(error, training=work.kind == "adapters")
        attempt.fail(cause, traceback.format_exc())
        raise JobError(cause) from None
