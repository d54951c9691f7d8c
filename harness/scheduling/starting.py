"""A whole suite: check everything, write study.json, and do what is missing."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ...corpora import SpanrefError
from ...corpora.builtin import DataFolders
from ...experiments.jobs import RunJob, runs_of
from ...experiments.suite import Suite
from ...experiments.tasks import TaskData, load_task
from ..jobs.outside import OutsideExecutor, is_local, is_outside
from ..jobs.tagger_run import TaggingExecutor, tagging_executors
from ..libraries import set_up_libraries
from ..store.manifest import MANIFEST, describe_part, describe_run, describe_suite
from ..store.store import Store, write_versioned
from .executor import Work
from .queue import do_all, find_missing
from .workers import Worker, devices_for

if TYPE_CHECKING:
    from ..jobs.local_run import Executor

log = logging.getLogger("spanref")

Tasks = dict[str, dict[str, TaskData]]


class Begun(NamedTuple):
    missing: list[Work]
    write_manifest: Callable[[], None]


def run_suite(begun: Begun, out: Path, store: Store, workers: int | None) -> dict[str, str]:
    """Returns the cause of each job's failure."""
    pool = []
    if on_devices := [work for work in begun.missing if work.executor.needs_device]:
        from ..models.hardware import gpu_count

        pool = [Worker(own, on_devices, store) for own in devices_for(workers, gpu_count())]
    try:
        failed = do_all(begun.missing, store, pool)
    except BaseException:
        log.info(f"Finished jobs are kept. `spanref report {out}` shows them.")
        raise
    begun.write_manifest()
    return failed


def begin_suite(
    suite: Suite,
    data: DataFolders,
    out: Path,
    store: Store,
    source_free: bool,
    precision: str | None = None,
) -> Begun:
    """All that comes before the first job."""
    tasks = {p.name: {name: load_task(p, name, data) for name in p.tasks} for p in suite.parts}
    planned = {part.name: runs_of(part) for part in suite.parts}
    possible = {
        name: [run for run in runs if run.split not in tasks[name][run.setting.task].absent]
        for name, runs in planned.items()
    }
    reasons = (
        why for own in tasks.values() for task in own.values() for why in task.absent.values()
    )
    absent = [*dict.fromkeys(reasons)]
    if not any(possible.values()):
        raise SpanrefError(absent[0])
    _check_pairing(suite, tasks)
    local = _local_executors(suite, possible, tasks, store, precision)
    executors: list[Executor | OutsideExecutor | TaggingExecutor] = []
    for part in suite.parts:
        outside = [run for run in possible[part.name] if is_outside(run, part)]
        executors.append(OutsideExecutor(part, outside, tasks[part.name], store))
        executors += tagging_executors(
            part, possible[part.name], tasks[part.name], store, precision
        )
    executors += local.values()
    for reason in absent:
        log.warning(f"{reason} Its runs are left out, and marked as missing in the report.")
    for folder in (out, store.root):
        folder.mkdir(parents=True, exist_ok=True)
    parts = {part.name: describe_part(part, tasks[part.name], store) for part in suite.parts}
    for name, executor in local.items():
        parts[name] |= {
            "engine": executor.prepared.engine,
            "targets": executor.prepared.target_facts(),
        }
    _warn(parts, store)
    described = describe_suite(suite, out, store) | {"source_free": source_free, "absent": absent}

    def write_manifest() -> None:
        stored = {job: keys for executor in executors for job, keys in executor.stored().items()}
        runs = [
            describe_run(job, part) | stored.get(job, {})
            for part in suite.parts
            for job in planned[part.name]
        ]
        write_versioned(out / MANIFEST, described | {"parts": parts, "runs": runs})

    write_manifest()
    return Begun(find_missing(executors, store), write_manifest)


def _local_executors(
    suite: Suite,
    possible: dict[str, list[RunJob]],
    tasks: Tasks,
    store: Store,
    precision: str | None,
) -> dict[str, "Executor"]:
    runs = {p.name: [run for run in possible[p.name] if is_local(run, p)] for p in suite.parts}
    if not any(runs.values()):
        return {}
    set_up_libraries(training=any(run.adapter for own in runs.values() for run in own))
    # These import torch, which nothing else may need.
    from ..jobs.adapter import Prepared, Tokenisations
    from ..jobs.local_run import Executor

    shared, adapters = Tokenisations(), {}
    return {
        p.name: Executor(
            Prepared(p, runs[p.name], tasks[p.name], shared, precision), store, adapters
        )
        for p in suite.parts
        if p.models and not all(model.server for model in p.models)
    }


def _check_pairing(suite: Suite, tasks: Tasks) -> None:
    settings = {part.name: part for part in suite.parts}
    across = {
        (a.study, b.study, a.task, a.split) for a, b, _ in suite.contrasts if a.study != b.study
    }
    for *names, task, split in sorted(across):
        a, b = (
            (tasks[name][task].splits.get(split), settings[name].tasks[task].protocol_of(split))
            for name in names
        )
        if a != b:
            raise SpanrefError(
                f"{' and '.join(names)} are contrasted on {task} {split}, "
                "but differ in its documents, gold or protocol"
            )


def _warn(parts: dict[str, Any], store: Store) -> None:
    losses: dict[str, dict[str, None]] = {}
    for fact in (fact for part in parts.values() for fact in part["conversions"]):
        if fact["split"] == "train" and (lost := fact["gold"] - fact["positions"]):
            losses.setdefault(fact["task"], {})[f"{fact['format']} {lost} of {fact['gold']}"] = None
    for task, own in losses.items():
        log.warning(f"{task}: training spans that a perfect model would miss: {', '.join(own)}.")
    corpora = [c for p in parts.values() for own in p["corpora"].values() for c in own.values()]
    if any(corpus["restricted"] and corpus["key"] for corpus in corpora):
        log.warning(
            f"the store, {store.root}, holds restricted text. Protect it as you do the corpus."
        )
