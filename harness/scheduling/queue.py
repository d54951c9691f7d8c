"""Doing jobs: each once, whoever else is at work on the store, and on past any failure."""

from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from threading import Event, Lock
from time import sleep

from ...corpora.errors import log
from ..jobs.base import Job
from ..progress import JobProgress, showing_progress
from ..store.store import Store
from .executor import Executor, JobError, Outcome, record_failure
from .workers import Worker, workers_for

_PAUSE_SECONDS = 2


def do_in_rounds(
    to_do: Callable[[], list[Job]], store: Store, workers: int | None = 0
) -> dict[str, str]:
    """The jobs of one round can settle a choice, whose winner is then to do. None is retried.

    A round's workers have the same number of GPUs each, so jobs that take more come later.
    """
    failed: dict[str, str] = {}
    tried: set[str] = set()
    while jobs := [job for job in to_do() if not tried & {job.key, _awaited(job, store)}]:
        fewest = min(job.gpus for job in jobs)
        jobs = [job for job in jobs if job.gpus == fewest]
        failed |= do_all(jobs, store, workers_for(jobs, store, workers))
        tried |= {job.key for job in jobs}
    return failed


def _awaited(job: Job, store: Store) -> str | None:
    return job.needs if job.needs and not store.has_weights(job.needs) else None


def do_all(jobs: Sequence[Job], store: Store, workers: Sequence[Worker] = ()) -> dict[str, str]:
    """Returns the cause of each failure. Any `workers` take the jobs that need a device."""
    if workers:  # Training goes first, so that no device ends up waiting for one last adapter.
        needed = {job.needs for job in jobs}
        jobs = sorted(jobs, key=lambda job: job.key not in needed)
    with showing_progress(len(jobs)) as progress, ThreadPoolExecutor(len(workers) or 1) as pool:
        queue = _Queue(jobs, store, progress)
        draining = [pool.submit(queue.drain, w, lambda job: job.needs_device) for w in workers]
        try:
            queue.drain(Executor(store), lambda job: not (workers and job.needs_device))
            for thread in draining:
                thread.result()
        finally:
            queue.stopping.set()
            for worker in workers:
                worker.stop()
    return {job.name: cause for job, cause in queue.failed.items()}


class _Queue:
    def __init__(self, jobs: Sequence[Job], store: Store, progress: JobProgress) -> None:
        self._pending, self._store, self._progress = {job.key: job for job in jobs}, store, progress
        self._taken: set[Job] = set()
        self._cannot_load: dict[Hashable, str] = {}
        self._lock, self._told = Lock(), 0
        self.failed: dict[Job, str] = {}
        self.stopping = Event()

    def drain(self, lane: Executor | Worker, fits: Callable[[Job], bool]) -> None:
        held: set[Job] = set()
        with closing(lane):
            while not self.stopping.is_set() and any(map(fits, [*self._pending.values()])):
                if job := self._take(lambda job: fits(job) and job not in held):
                    try:
                        outcome = self._try(lane, job)
                    except BaseException:
                        self.stopping.set()
                        raise
                    with self._lock:
                        self._taken.remove(job)
                        if outcome == "held":
                            held.add(job)
                        else:
                            del self._pending[job.key]
                elif held:
                    self._wait_for_others()
                    held.clear()
                else:
                    self.stopping.wait(0.1)

    def _take(self, fits: Callable[[Job], bool]) -> Job | None:
        with self._lock:
            for job in self._pending.values():
                if job not in self._taken and job.needs not in self._pending and fits(job):
                    self._taken.add(job)
                    return job
        return None

    def _try(self, lane: Executor | Worker, job: Job) -> Outcome | None:
        """None if it failed, or cannot be done."""
        if job.stored(self._store) or any(other.key == job.needs for other in [*self.failed]):
            self._progress.skip()
            return None
        if cause := self._cannot_load.get(job.loads):
            self.failed[job] = cause
            record_failure(self._store, job.key, cause, cause)
            self._progress.skip()
            return None
        try:
            outcome = lane.attempt(job, partial(self._progress.job, job.name))
        except JobError as error:
            self.failed[job] = error.cause
            if error.is_shared and job.loads:
                self._cannot_load[job.loads] = error.cause
            self._progress.say(f"failed {job.name}: {error.cause}")
            lane.close()  # An engine that failed may still hold its requests.
            return None
        if outcome == "found":
            self._progress.skip()
        return outcome

    def _wait_for_others(self) -> None:
        if self._told != (left := len(self._pending)):
            log.info(f"Waiting for another process on this store. Jobs left: {left}.")
        self._told = left
        sleep(_PAUSE_SECONDS)
