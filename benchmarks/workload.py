"""The `laptop` study's real documents and model, which the speed benchmarks share."""

import logging
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from spanref.experiments.jobs import runs_of
from spanref.experiments.loading import load_suite
from spanref.experiments.narrowing import Narrowing
from spanref.experiments.tasks import load_task
from spanref.harness.libraries import set_up_libraries

if TYPE_CHECKING:
    from spanref.harness.jobs.adapter import Prepared


class Measured(NamedTuple):
    value: Any
    seconds: float
    gigabytes: float


def prepare(data: str, only: dict[str, Any], changes: dict[str, Any]) -> "Prepared":
    logging.getLogger("spanref").setLevel(logging.ERROR)
    set_up_libraries(training=True)
    from spanref.harness.jobs.adapter import Prepared, Tokenisations

    [study] = load_suite("laptop", narrowing=Narrowing((), only, changes)).parts
    tasks = {name: load_task(study, name, Path(data)) for name in study.tasks}
    prepared = Prepared(study, runs_of(study), tasks, Tokenisations())
    for chat in prepared.chats.values():
        chat.files.fetch_weights()
    return prepared


def timed(function: Callable[..., Any], *arguments: Any) -> Measured:
    """`gigabytes` is the most that this process has held so far, on the GPU if it used one."""
    started = time.perf_counter()
    value = function(*arguments)
    seconds = time.perf_counter() - started
    on_gpu = "torch" in sys.modules and sys.modules["torch"].cuda.max_memory_allocated()
    peak = on_gpu or 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Measured(value, seconds, peak / 1e9)


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
