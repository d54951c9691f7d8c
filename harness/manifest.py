"""study.json: which stored runs make up a study. With the store, it is all that a report needs."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..corpora import Document, SpanrefError
from ..corpora.jsonl import as_jsonl
from ..experiments.contrasts import contrasts_of
from ..experiments.jobs import AdapterJob, RunJob
from ..experiments.schema import Study
from ..experiments.tasks import TaskData
from .hashing import file_digest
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


def write_manifest(
    out: Path,
    store: Store,
    study: Study,
    tasks: Mapping[str, TaskData],
    run_keys: Mapping[RunJob, str],
    adapter_keys: Mapping[AdapterJob, str],
) -> None:
    content = {
        "store": os.path.relpath(store.root.resolve(), out.resolve()),
        "study": study.model_dump(mode="json"),
        "tasks": {
            name: {
                "labels": data.labels,
                "documents": {split: len(documents) for split, documents in data.splits.items()},
                "corpora": {split: _keep(store, data.splits[split]) for split in study.splits},
            }
            for name, data in tasks.items()
        },
        "runs": [
            {
                "id": job.id,
                "conditions": [
                    job.condition(grounder)._asdict()
                    for grounder in study.grounders_of(job.setting.format)
                ],
                "seed": job.seed,
                "example_seed": job.example_seed,
                "run": key,
                "adapter": adapter_keys[job.adapter] if job.adapter else None,
            }
            for job, key in run_keys.items()
        ],
        "contrasts": [
            {"a": a._asdict(), "b": b._asdict(), "family": family}
            for a, b, family in contrasts_of(study)
        ],
    }
    write_versioned(out / MANIFEST, content)


def read_manifest(folder: Path) -> tuple[dict[str, Any], Store]:
    if not (folder / MANIFEST).is_file():
        raise SpanrefError(
            f"{folder}: no {MANIFEST} here. Give the --out folder of a finished run."
        )
    manifest = read_versioned(folder / MANIFEST)
    store = Store((folder / manifest["store"]).resolve())
    if not store.root.is_dir():
        raise SpanrefError(f"{folder / MANIFEST}: its store, {store.root}, is missing")
    return manifest, store


def _keep(store: Store, documents: list[Document]) -> str:
    """The scored documents are stored too, so that a report needs no data folder."""
    content = as_jsonl(documents)
    key = key_of(content)
    if not store.has("corpora", key):
        with store.writing("corpora", key) as folder:
            write_atomically(folder / DOCUMENTS, content)
            write_versioned(folder / RECORD, {"documents_sha256": file_digest(folder / DOCUMENTS)})
    return key
