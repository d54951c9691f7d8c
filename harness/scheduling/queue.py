"""Doing what a store lacks: each job once, whoever else is at work, and on past any failure."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from threading import Event, Lock
from time import sleep
from typing import Protocol

from ...corpora.errors import listing
from ..progress import JobProgress, showing_progress
from ..store.store import Store
from ..store.workspace import Workspace
from .executor import JobError, JobSource, Outcome, Watching, Work, try_once

log = logging.getLogger("spanref")

_PAUSE_SECONDS = 2


class Lane(Protocol):
    """A place where jobs are done, one at a time."""

    def attempt(self, work: Work, watching: Watching) -> Outcome: ...

    def close(self) -> None: ...


class RemoteLane(Lane, Protocol):
    def stop(self) -> None:
        """Called from another thread, to end the job under way and refuse any more."""
        ...


def find_missing(executors: Sequence[JobSource], store: Store) -> list[Work]:
    """Also fetches their weights. A job that several parts need counts once."""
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
    return [*lacking.values()]


def do_all(
    works: Sequence[Work], store: Store, workers: Sequence[RemoteLane] = ()
) -> dict[str, str]:
    """Returns the cause of each failure. Any `workers` take the jobs that need a device."""
    if workers:  # Training goes first, so that no device ends up waiting for one last adapter.
        works = sorted(works, key=lambda work: work.kind == "runs")
    with showing_progress(len(works)) as progress, ThreadPoolExecutor(len(workers) or 1) as pool:
        queue = _Queue(works, progress)
        draining = [pool.submit(queue.drain, w, lambda j: j.executor.needs_device) for w in workers]
        try:
            queue.drain(_ThisProcess(store), lambda j: not (workers and j.executor.needs_device))
            for thread in draining:
                thread.result()
        finally:
            queue.stopping.set()
            for worker in workers:
                worker.stop()
    return {work.name: cause for work, cause in queue.failed.items()}


def _tidy(workspace: Workspace) -> None:
    """A process can die between storing a job and clearing up after it."""
    if workspace.folder.exists():
        with workspace.claim() as claimed:
            if claimed:
                workspace.discard()


class _ThisProcess:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._open: JobSource | None = None

    def attempt(self, work: Work, watching: Watching) -> Outcome:
        if work.executor is not self._open:
            self.close()
        self._open = work.executor
        return try_once(work, self._store, watching)

    def close(self) -> None:
        executor, self._open = self._open, None
        if executor:
            executor.close()


class _Queue:
    def __init__(self, works: Sequence[Work], progress: JobProgress) -> None:
        self._pending, self._progress = {work.key: work for work in works}, progress
        self._taken: set[Work] = set()
        self._lock, self._told = Lock(), 0
        self.failed: dict[Work, str] = {}
        self.stopping = Event()

    def drain(self, lane: Lane, fits: Callable[[Work], bool]) -> None:
        held: set[Work] = set()
        with closing(lane):
            while not self.stopping.is_set() and any(map(fits, [*self._pending.values()])):
                if work := self._take(lambda work: fits(work) and work not in held):
                    try:
                        if not self._settle(lane, work):
                            held.add(work)
                    except BaseException:
                        self.stopping.set()
                        raise
                elif held:
                    self._wait_for_others()
                    held.clear()
                else:
                    self.stopping.wait(0.1)

    def _take(self, fits: Callable[[Work], bool]) -> Work | None:
        with self._lock:
            for work in self._pending.values():
                if work not in self._taken and work.needs not in self._pending and fits(work):
                    self._taken.add(work)
                    return work
        return None

    def _settle(self, lane: Lane, work: Work) -> bool:
        """False if it must wait for another process."""
        outcome = None
        if any(failed.key == work.needs for failed in [*self.failed]):
            self._progress.skip()
        else:
            try:
                outcome = lane.attempt(work, partial(self._progress.job, work.name))
            except JobError as error:
                self.failed[work] = str(error)
                self._progress.say(f"failed {work.name}: {error}")
                lane.close()  # An engine that failed may still hold its requests.
        if outcome == "found":
            self._progress.skip()
        with self._lock:
            self._taken.remove(work)
            if outcome != "held":
                del self._pending[work.key]
        return outcome != "held"

    def _wait_for_others(self) -> None:
        if self._told != (left := len(self._pending)):
            log.info(f"Waiting for another process on this store. Jobs left: {left}.")
        self._told = left
        sleep(_PAUSE_SECONDS)
