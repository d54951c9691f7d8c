"""Doing jobs in this process, one at a time."""

import traceback
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from typing import Any, Literal

from ...corpora import SpanrefError
from ..engines.base import EngineDiedError
from ..jobs.base import Job
from ..progress import Update
from ..store.store import Store
from ..store.workspace import Attempt, Workspace
from .failures import cause_of, is_disk_full

Watching = Callable[[], AbstractContextManager[Update]]
# `found`: it is stored already. `held`: another process is at work on it.
Outcome = Literal["done", "found", "held"]


@dataclass
class JobError(Exception):
    """One job's failure. If it `is_shared`, the jobs that load the same thing fail with it."""

    cause: str
    is_shared: bool = False


class Executor:
    """Does jobs, one at a time.

    It keeps an engine or a trained tagger for as long as the next job can use it.
    """

    def __init__(self, store: Store) -> None:
        self._store, self._unloading = store, ExitStack()
        self._holds: Hashable | None = None
        self._loaded: Any = None

    def attempt(self, job: Job, watching: Watching) -> Outcome:
        """`watching` is entered only if the job really starts."""
        workspace = Workspace(self._store, job.key)
        with workspace.claim() as claimed:
            if not claimed:
                return "held"
            if not (found := job.stored(self._store)):
                self._do(job, workspace, watching)
            workspace.discard()
        return "found" if found else "done"

    def close(self) -> None:
        """Frees the device. A later job loads again what it needs."""
        self._holds = self._loaded = None
        self._unloading.close()

    def _do(self, job: Job, workspace: Workspace, watching: Watching) -> None:
        attempt = None
        try:
            attempt = Attempt(workspace)
            with watching() as attempt.show:
                if job.loads != self._holds:
                    self.close()
                    with attempt.loading():
                        self._loaded = self._unloading.enter_context(job.load(attempt.note))
                    self._holds = job.loads
                job.do(self._loaded, self._store, attempt)
        except Exception as error:
            if is_disk_full(error, self._store.root):
                raise SpanrefError(
                    f"{job.name}: the disk is full. Make room for {self._store.root} and run again."
                ) from None
            if attempt is None:
                raise
            cause = cause_of(error, job.to_save_memory, restricted=job.is_restricted)
            attempt.fail(cause, traceback.format_exc())
            is_shared = workspace.failed_loading() or isinstance(error, EngineDiedError)
            raise JobError(cause, is_shared) from None


def record_failure(store: Store, key: str, cause: str, detail: str) -> None:
    """For a failure outside the job itself, so that `status` can name it too."""
    workspace = Workspace(store, key)
    with workspace.claim() as claimed:
        if claimed:
            Attempt(workspace).fail(cause, detail)
