"""What `extract` asks with: a stored run again, or a prompted model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from ..analysis.conditions import Condition
from ..corpora import Document, SpanrefError, read_corpus
from ..corpora.builtin import DataFolders
from ..corpora.errors import listing, unknown
from ..corpora.model import keep_labels
from ..experiments.baselines import KINDS
from ..experiments.jobs import RunJob, runs_of
from ..experiments.regimes import FINE_TUNED
from ..experiments.schema import Study
from ..experiments.tasks import load_task
from .engines.base import Adapter
from .hashing import file_digest
from .manifest import check_formats, read_manifest
from .store import DOCUMENTS, WEIGHTS

_WINDOW, _LIMIT = 1000, 1024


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
    run = _the_one(manifest, only, folder)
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


def _the_one(manifest: dict[str, Any], only: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Runs that differ only in what they were scored on are one and the same extractor."""
    unusable = ("imported", *KINDS)
    usable = [run for run in manifest["runs"] if run["run"] and run.get("engine") not in unusable]
    if not usable:
        raise SpanrefError(f"{folder}: it has no finished run of a language model")
    for axis, value in only.items():
        if axis not in _axes(usable[0]):
            raise SpanrefError(f"--only: {unknown('axis', axis, _axes(usable[0]))}")
        known = {_axes(run)[axis] for run in usable} - {"None"}
        if str(value) not in known:
            raise SpanrefError(unknown(f"{axis} among the finished runs", str(value), known))
        usable = [run for run in usable if _axes(run)[axis] == str(value)]
    trained = [run for run in usable if _axes(run)["regime"] == FINE_TUNED]
    usable = trained or usable
    values = {axis: sorted({_axes(run)[axis] for run in usable}) for axis in _axes(usable[0])}
    same_adapter = len({run["adapter"] for run in usable}) == 1 and trained
    choices = [
        f"{axis} ({listing(value for value in own if value != 'None')})"
        for axis, own in values.items()
        if len(own) > 1 and not (axis == "study" and same_adapter)
    ]
    if choices:
        raise SpanrefError(
            f"{folder} has several runs. With --only, choose a {'; a '.join(choices)}"
        )
    return usable[0]


def _axes(run: dict[str, Any]) -> dict[str, str]:
    axes = Condition(**run["conditions"][0])._asdict()
    axes |= {"seed": run["seed"], "example_seed": run["example_seed"]}
    return {axis: str(value) for axis, value in axes.items() if axis not in ("split", "grounder")}


def _same(job: RunJob, run: dict[str, Any]) -> bool:
    own = {
        "conditions": [job.condition("")._asdict()],
        "seed": job.seed,
        "example_seed": job.example_seed,
    }
    return _axes(own) == _axes(run)
