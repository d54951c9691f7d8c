"""What `extract` asks with: a stored run again, or a prompted model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from ...corpora import Document, SpanrefError, read_corpus
from ...corpora.builtin import DataFolders
from ...corpora.model import keep_labels
from ...experiments.baselines import KINDS
from ...experiments.jobs import RunJob, runs_of
from ...experiments.regimes import FINE_TUNED
from ...experiments.schema import Study
from ...experiments.tasks import load_task
from ..engines.base import Adapter
from ..store.keys import file_digest
from ..store.manifest import check_formats, read_manifest
from ..store.store import DOCUMENTS, WEIGHTS
from .choosing import axes_of, matching, the_one

_WINDOW, _LIMIT = 1000, 1024
_SCORING = ("split", "grounder")


@dataclass(frozen=True)
class Extractor:
    """`examples` are what an N-shot job draws from. The model must have `revision`."""

    study: Study
    job: RunJob
    definitions: dict[str, str | None]
    window: int
    limit: int
    examples: Sequence[Document] = ()
    adapter: Adapter | None = None
    revision: str | None = None


def stored_extractor(folder: Path, only: Mapping[str, Any], data: DataFolders) -> Extractor:
    manifest, store = read_manifest(folder)
    run = _chosen(manifest, only, folder)
    at, record = run["conditions"][0], store.record("runs", run["run"])
    part = manifest["parts"][at["study"]]
    settings = {key: value for key, value in part["settings"].items() if value != []}
    check_formats(manifest)
    study = Study.model_validate(settings)
    job = next(job for job in runs_of(study) if _same(job, run))
    adapter = None
    if run["adapter"]:
        weights = store.folder("adapters", run["adapter"]) / WEIGHTS
        if not weights.is_file() or file_digest(weights) != record["inputs"]["adapter"]:
            raise SpanrefError(f"{weights}: missing, or not the adapter that made this run")
        adapter = Adapter(weights.parent, record["inputs"]["adapter"])
    task, labels = study.tasks[at["task"]], part["labels"][at["task"]]
    scored = store.folder("corpora", part["corpora"][at["task"]][at["split"]]["key"]) / DOCUMENTS
    # The run's limit suits texts as long as those that it was given.
    usual = np.percentile([len(document.text) for document in read_corpus(scored)], 95)
    return Extractor(
        study,
        job,
        {label: (task.labels or {}).get(label) for label in labels},
        task.window or max(int(usual), 1),
        record["inputs"]["limit"],
        load_task(study, at["task"], data).splits["train"] if job.example_seed is not None else (),
        adapter,
        record["inputs"]["model_revision"],
    )


def prompted_extractor(
    model: str,
    server: str | None,
    fmt: str,
    definitions: dict[str, str | None],
    examples: Sequence[Document],
    language: str,
) -> Extractor:
    examples = [document for document in keep_labels(examples, definitions) if document.spans]
    settings = {
        "name": "extract",
        "tasks": {"extract": {"train": ".", "test": "."}},
        "models": {"name": model, "server": server},
        "formats": fmt,
        "prompts": {"default": {"language": language}},
        "regimes": f"{min(len(examples), 3)}-shot",
        "generation": {"max_new_tokens": _LIMIT},
    }
    try:
        study = Study.model_validate(settings)
    except ValidationError as error:
        raise SpanrefError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
    return Extractor(study, runs_of(study)[0], definitions, _WINDOW, _LIMIT, examples)


def _chosen(manifest: dict[str, Any], only: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Runs that differ only in what they were scored on are one and the same extractor."""
    unusable = ("imported", *KINDS)
    usable = [run for run in manifest["runs"] if run["run"] and run.get("engine") not in unusable]
    if not usable:
        raise SpanrefError(f"{folder}: it has no finished run of a language model")
    usable = matching(usable, only, "the finished runs", _SCORING)
    if not (trained := [run for run in usable if axes_of(run)["regime"] == FINE_TUNED]):
        return the_one(usable, folder, _SCORING)
    same_adapter = len({run["adapter"] for run in trained}) == 1
    return the_one(trained, folder, _SCORING + ("study",) * same_adapter)


def _same(job: RunJob, run: dict[str, Any]) -> bool:
    own = {
        "conditions": [job.condition("")._asdict()],
        "seed": job.seed,
        "example_seed": job.example_seed,
    }
    return axes_of(own, _SCORING) == axes_of(run, _SCORING)
