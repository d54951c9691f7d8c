"""What the speed benchmarks share: a study's jobs, and timing."""

import logging
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

from spanref.harness.catalogue import load_study
from spanref.harness.jobs.gathering import gather_jobs


class Measured(NamedTuple):
    value: Any
    seconds: float
    gigabytes: float


def jobs_of(study: str, data: str, only: dict[str, Any], changes: dict[str, Any]) -> list[Any]:
    """The adapters, then the runs, with the model's weights at hand."""
    logging.getLogger("spanref").setLevel(logging.ERROR)
    jobs = gather_jobs(load_study(study, (), only, changes), Path(data), None).jobs
    for job in jobs:
        job.fetch()
    return jobs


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
