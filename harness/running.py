"""A whole suite: check everything, do what is missing, and keep study.json current throughout."""

import logging
from pathlib import Path
from typing import Any

from ..corpora import SpanrefError
from ..corpora.builtin import DataFolders
from ..experiments.jobs import runs_of
from ..experiments.suite import Suite
from ..experiments.tasks import TaskData, load_task
from .libraries import set_up_libraries
from .manifest import MANIFEST, describe_part, describe_run, describe_suite
from .store import Store, write_versioned

log = logging.getLogger("spanref")

Tasks = dict[str, dict[str, TaskData]]


def run_suite(suite: Suite, data: DataFolders, out: Path, store: Store, source_free: bool) -> None:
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
    set_up_libraries(training=any(run.adapter for runs in possible.values() for run in runs))
    # These import torch, which the scoring commands must not.
    from .execution import Executor, do_missing
    from .preparation import Prepared, Tokenisations

    shared, adapters = Tokenisations(), {}
    executors = [
        Executor(Prepared(p, possible[p.name], tasks[p.name], shared), store, adapters)
        for p in suite.parts
    ]
    for reason in absent:
        log.warning(f"{reason} Its runs are left out, and marked as missing in the report.")
    for folder in (out, store.root):
        folder.mkdir(parents=True, exist_ok=True)
    parts = {
        part.name: describe_part(part, tasks[part.name], store)
        | {"engine": executor.prepared.engine, "targets": executor.prepared.target_facts()}
        for part, executor in zip(suite.parts, executors, strict=True)
    }
    _warn(parts, store)
    described = describe_suite(suite, out, store) | {"source_free": source_free, "absent": absent}

    def write_manifest() -> None:
        runs = [
            describe_run(
                job,
                part,
                executor.stored_key(job) if job in executor.prepared.requests else None,
                executor.prepared.adapter_keys.get(job.adapter) if job.adapter else None,
            )
            for part, executor in zip(suite.parts, executors, strict=True)
            for job in planned[part.name]
        ]
        write_versioned(out / MANIFEST, described | {"parts": parts, "runs": runs})

    write_manifest()
    try:
        do_missing(executors, write_manifest)
    except BaseException:
        log.info(f"Finished jobs are kept. `spanref report {out}` shows them.")
        raise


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
