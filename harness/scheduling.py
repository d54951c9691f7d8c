"""Doing what a store lacks: each job once, whoever else is at work, and on past any failure."""

import logging
import traceback
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from time import sleep
from typing import Any, Protocol

from ..corpora import SpanrefError
from ..corpora.errors import listing
from .failures import cause_of, is_disk_full
from .progress import JobProgress, showing_progress
from .store import Kind, Store
from .workspace import Attempt, Workspace

log = logging.getLogger("spanref")

_PAUSE_SECONDS = 2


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


class JobSource(Protocol):
    def work(self) -> Iterator[Work]: ...

    def engines(self) -> set[str]: ...

    def fetch(self, jobs: Sequence[Any]) -> None: ...

    def do(self, job: Any, attempt: Attempt, update: Callable[[int, int], None]) -> None: ...

    def close(self) -> None:
        """Frees the device. A later job loads again what it needs."""
        ...


def do_missing(
    executors: Sequence[JobSource], store: Store, after_each: Callable[[], None]
) -> dict[str, str]:
    """Returns the cause of each failure. A job that several parts need counts once."""
    needed: dict[str, Work] = {}
    for work in (work for executor in executors for work in executor.work()):
        needed.setdefault(work.key, work)
    lacking = {key: work for key, work in needed.items() if not work.is_stored()}
    for key in needed.keys() - lacking.keys():
        _tidy(Workspace(store, key))
    to_do, in_all = (Counter(work.kind for work in own.values()) for own in (lacking, needed))
    engines = sorted({engine for executor in executors for engine in executor.engines()})
    log.info(
        f"To do: {to_do['adapters']} of {in_all['adapters']} adapters and {to_do['runs']} of "
        f"{in_all['runs']} runs ({listing(engines)})."
    )
    for executor in executors:
        executor.fetch([work.job for work in lacking.values() if work.executor is executor])
    with showing_progress(len(lacking)) as progress:
        return _Queue(lacking, store, progress, after_each).empty()


def _tidy(workspace: Workspace) -> None:
    """A process can die between storing a job and clearing up after it."""
    if workspace.folder.exists():
        with workspace.claim() as claimed:
            if claimed:
                workspace.discard()


class _Queue:
    def __init__(
        self,
        pending: dict[str, Work],
        store: Store,
        progress: JobProgress,
        after_each: Callable[[], None],
    ) -> None:
        self._pending, self._store = pending, store
        self._progress, self._after_each = progress, after_each
        self._failed: dict[Work, str] = {}

    def empty(self) -> dict[str, str]:
        told = 0
        while before := len(self._pending):
            for executor, own in groupby([*self._pending.values()], lambda work: work.executor):
                with closing(executor):
                    for work in own:
                        if self._settle(work):
                            del self._pending[work.key]
            if len(self._pending) == before:
                if told != before:
                    log.info(f"Waiting for another process on this store. Jobs left: {before}.")
                told = before
                sleep(_PAUSE_SECONDS)
        return {f"{work.verb} {work.job.id}": cause for work, cause in self._failed.items()}

    def _settle(self, work: Work) -> bool:
        """False if it must wait for another process."""
        if work.needs in self._pending:
            return False
        if any(failed.key == work.needs for failed in self._failed):
            self._progress.skip()
            return True
        workspace = Workspace(self._store, work.key)
        with workspace.claim() as claimed:
            if not claimed:
                return False
            if work.is_stored():
                self._progress.skip()
            elif cause := self._try(work, workspace):
                self._failed[work] = cause
                work.executor.close()  # An engine that failed may still hold its requests.
                return True
            if work.kind == "runs":
                self._after_each()
            workspace.discard()
        return True

    def _try(self, work: Work, workspace: Workspace) -> str | None:
        name, attempt = f"{work.verb} {work.job.id}", None
        try:
            attempt = Attempt(workspace)
            with self._progress.job(name, attempt.note) as update:
                work.executor.do(work.job, attempt, update)
        except Exception as error:
            if is_disk_full(error, self._store.root):
                raise SpanrefError(
                    f"{name}: the disk is full. Make room for {self._store.root} and run again."
                ) from None
            if attempt is None:
                raise
            cause = cause_of(error, training=work.kind == "adapters")
            attempt.fail(cause, traceback.format_exc())
            self._progress.say(f"failed {name}: {cause}")
            return cause
        return None
