"""A process for each device, replaced whenever its work changes so that all its memory is freed."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from threading import Lock
from typing import Any

from ...corpora import SpanrefError
from ..jobs.base import Job
from ..models import hardware
from ..store.store import Store
from ..store.workspace import Workspace
from .executor import JobError, Outcome, Watching, record_failure
from .orders import Order

STARTED = "started"
_SECONDS_TO_END = 30


def workers_for(jobs: Sequence[Job], store: Store, workers: int | None) -> list["Worker"]:
    if not (on_devices := [job for job in jobs if job.needs_device]):
        return []
    devices = devices_for(workers, hardware.gpu_count(), max(job.gpus for job in on_devices))
    return [Worker(variables, on_devices, store) for variables in devices]


def devices_for(workers: int | None, gpus: int, each: int = 1) -> list[dict[str, str]]:
    """What each worker adds to its environment. By default there are as many as the GPUs allow."""
    count = gpus if workers is None else workers
    if count < 0:
        raise SpanrefError("workers cannot be negative")
    if 0 < gpus < count:
        raise SpanrefError(f"{count} workers need a GPU each, and only {gpus} can be seen")
    if 0 < gpus < each:
        raise SpanrefError(f"`generation.gpus` is {each}, and only {gpus} can be seen")
    count = min(count, gpus // each) if gpus else count
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",") if visible else [*map(str, range(gpus))]
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    shared = {}
    if count > 1 and "OMP_NUM_THREADS" not in os.environ:
        shared["OMP_NUM_THREADS"] = str(max(1, cores // count))
    cards = [",".join(map(str.strip, names[n * each : (n + 1) * each])) for n in range(count)]
    return [shared | ({"CUDA_VISIBLE_DEVICES": visible} if gpus else {}) for visible in cards]


class Worker:
    """A process that does jobs.

    Speaks to `worker_process`, which holds the claims, so that they end only when it does.
    """

    def __init__(self, variables: Mapping[str, str], jobs: Sequence[Job], store: Store) -> None:
        self._variables, self._jobs, self._store = variables, jobs, store
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._purpose: object = None
        self._lock, self._stopped = Lock(), False

    def attempt(self, job: Job, watching: Watching) -> Outcome:
        order = None
        if not self._child or _purpose_of(job) != self._purpose:
            self.close()
            self._purpose = _purpose_of(job)
            alike = [other for other in self._jobs if _purpose_of(other) == self._purpose]
            order = Order(alike, self._store), [other.key for other in alike]
        process, pipe = self._child or self._start()
        try:
            pipe.send((order, job.key))
            if (message := _receive(pipe)) == STARTED:
                with watching() as update:
                    while isinstance(message := _receive(pipe), tuple):
                        update(*message)
            return message
        except (EOFError, ConnectionError):
            cause = _cause_of_death(process.wait())
            if self._stopped:
                raise SpanrefError("the study was stopped") from None
            while_loading = Workspace(self._store, job.key).failed_loading()
            record_failure(self._store, job.key, cause, cause)
            raise JobError(cause, while_loading) from None

    def close(self) -> None:
        if self._child:
            process, pipe = self._child
            pipe.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_TO_END)
            with self._lock:
                self._kill()
                self._child = None

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            self._kill()

    def _kill(self) -> None:
        if self._child:
            # The whole group, because vLLM's own process would otherwise keep the GPU.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._child[0].pid, signal.SIGKILL)
            self._child[0].wait()

    def _start(self) -> tuple[subprocess.Popen[bytes], Connection]:
        ours, theirs = Pipe()
        # multiprocessing would run the user's script again, and cannot set a child's environment.
        with self._lock, theirs:
            if self._stopped:
                raise SpanrefError("the study was stopped")
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.worker_process", str(theirs.fileno())],
                env=os.environ | dict(self._variables),
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,
            )
            self._child = process, ours
        return self._child


def _purpose_of(job: Job) -> object:
    return job.verb, job.planned.setting.system, job.loads


def _receive(pipe: Connection) -> Any:
    if isinstance(message := pipe.recv(), Exception):
        raise message
    return message


def _cause_of_death(code: int) -> str:
    if code == -signal.SIGKILL:
        return "its process was killed, as the system does to one that runs out of memory."
    return f"its process ended with {signal.Signals(-code).name if code < 0 else f'status {code}'}."
