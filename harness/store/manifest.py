"""study.json: which stored runs make up a study. With the store, it is all that a report needs."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...analysis.conditions import ALL_DOCUMENTS
from ...analysis.descriptions import conversion_counts, tagging_counts
from ...corpora import Document, SpanrefError
from ...corpora.audit import count_corpus, leaked
from ...corpora.jsonl import as_jsonl
from ...experiments.jobs import RunJob
from ...experiments.schema import Study
from ...experiments.suite import Suite
from ...experiments.tasks import TaskData
from ...formats import get_format
from ...formats.pipeline import pipeline_for
from ...scorers.stages import evaluate_gold
from .keys import file_digest
from .store import (
    DOCUMENTS,
    RECORD,
    Store,
    key_of,
    read_versioned,
    write_atomically,
    write_versioned,
)

MANIFEST = "study.json"
_NOT_SETTINGS = {"contrasts", "tables", "statistics", "slurm"}


def describe_suite(suite: Suite, out: Path, store: Store) -> dict[str, Any]:
    return {
        "store": os.path.relpath(store.root.resolve(), out.resolve()),
        "name": suite.name,
        "description": suite.description,
        "changes": suite.changes,
        "published": suite.published,
        "statistics": suite.statistics.model_dump(),
        "tables": {name: asdict(spec) for name, spec in suite.tables.items()},
        "contrasts": [
            {"a": a._asdict(), "b": b._asdict(), "family": family}
            for a, b, family in suite.contrasts
        ],
    }


def describe_part(study: Study, tasks: Mapping[str, TaskData], store: Store) -> dict[str, Any]:
    """Only the scored documents are stored, so the other splits are counted here."""
    return {
        "settings": study.model_dump(mode="json", exclude=_NOT_SETTINGS),
        "engine": None,
        "targets": [],
        "grounders": {fmt: study.grounders_of(fmt) for fmt in study.formats},
        "labels": {name: data.labels for name, data in tasks.items()},
        "splits": [
            {"study": study.name, "task": name, "split": split, **asdict(count_corpus(documents))}
            for name, data in tasks.items()
            for split, documents in data.splits.items()
            if documents
        ],
        "conversions": [*_conversions(study, tasks)],
        "tagging": [
            {"study": study.name, "task": name, "split": split}
            | tagging_counts(documents, study.tasks[name].protocol_of(split))
            for name, data in tasks.items()
            for split, documents in data.splits.items()
            if study.baselines and documents and split in ("train", *study.splits)
        ],
        "corpora": {
            name: {
                split: {
                    "key": None if split in data.absent else _keep(store, data.splits[split]),
                    "protocol": study.tasks[name].protocol_of(split),
                    "restricted": study.tasks[name].is_restricted(split),
                    "leaked": {
                        size: leaked(data.splits.get(split, []), data.training(size))
                        for size in dict.fromkeys([ALL_DOCUMENTS, *study.training_sizes])
                    },
                }
                for split in study.splits
            }
            for name, data in tasks.items()
        },
    }


def describe_run(job: RunJob, study: Study) -> dict[str, Any]:
    """Its executor fills in `run` and `adapter`, keys in the store, and `job`, its workspace's."""
    grounders = study.grounders_of(job.setting.format)
    return {
        "id": job.id,
        "question": job.question,
        "conditions": [job.condition(grounder)._asdict() for grounder in grounders],
        "seed": job.seed,
        "example_seed": job.example_seed,
        "run": None,
        "adapter": None,
        "job": None,
    }


def read_manifest(folder: Path) -> tuple[dict[str, Any], Store]:
    if not (folder / MANIFEST).is_file():
        raise SpanrefError(f"{folder}: no {MANIFEST} here. Give the --out folder of a run.")
    manifest = read_versioned(folder / MANIFEST)
    store = Store((folder / manifest["store"]).resolve())
    if not store.root.is_dir():
        raise SpanrefError(f"{folder / MANIFEST}: its store, {store.root}, is missing")
    for run in manifest["runs"]:
        run["run"] = run["run"] or _finished_since(run, store)
    return manifest, store


def _finished_since(run: dict[str, Any], store: Store) -> str | None:
    """Jobs end in other processes, and on other machines, after study.json is written."""
    key = run.get("job")
    if run["adapter"]:
        if "inputs" not in run or not store.has("adapters", run["adapter"]):
            return None
        inputs, record = run["inputs"], store.record("adapters", run["adapter"])
        key = key_of(inputs | {"adapter": inputs["adapter"] or record["weights_sha256"]})
    return key if key and store.has("runs", key) else None


def check_formats(manifest: dict[str, Any]) -> None:
    """A folder may come from anyone, so the plug-ins that it names are never run unasked."""
    try:
        for part in manifest["parts"].values():
            for fmt, grounders in part["grounders"].items():
                for grounder in grounders:
                    pipeline_for(get_format(fmt), grounder)
    except SpanrefError as error:
        raise SpanrefError(
            f"{error}. If a plug-in defines it, name its file with --plugin."
        ) from None


def _conversions(study: Study, tasks: Mapping[str, TaskData]) -> Iterator[dict[str, Any]]:
    for name, data in tasks.items():
        for split in ("train", "development"):
            for fmt in study.formats if (corpus := data.splits[split]) else ():
                grounder, window = study.grounders_of(fmt)[0], study.tasks[name].window
                found = evaluate_gold(
                    corpus, get_format(fmt), data.labels, grounder=grounder, window=window
                )
                axes = {"task": name, "split": split, "format": fmt, "grounder": grounder}
                yield {"study": study.name, **axes, **conversion_counts(corpus, found)}


def _keep(store: Store, documents: list[Document]) -> str:
    content = as_jsonl(documents)
    key = key_of(content)
    if not store.has("corpora", key):
        with store.writing("corpora", key) as folder:
            write_atomically(folder / DOCUMENTS, content)
            write_versioned(folder / RECORD, {"documents_sha256": file_digest(folder / DOCUMENTS)})
    return key
