"""What `extract` asks with: a stored run again, or a prompted model."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...corpora import Document, SpanrefError
from ...corpora.builtin.named import DataFolders
from ...corpora.errors import validating
from ...corpora.model import Discontinuous, gap_policy, keep_labels
from ...experiments.design.axes import FINE_TUNED, INAPPLICABLE, OWN, SEEDS
from ...experiments.planning.runs import PlannedRun, runs_of
from ...experiments.planning.task_data import load_task
from ...experiments.settings.adapter_folder import Taught, read_taught
from ...experiments.settings.schema import Study
from ...formats.parameters import split_name
from ..catalogue import CATALOGUE
from ..models.given_adapter import digests_of
from ..store.manifest import MANIFEST, RunEntry, read_manifest
from ..store.store import Adapter, Store
from ..store.study_notes import former_folders
from .choosing import matching, the_one
from .chosen import chosen_runs
from .scoring import check_formats

_WINDOW, _LIMIT = 1000, 1024
_SCORING = ("split", "grounder")


@dataclass(frozen=True)
class Extractor:
    """All that is needed to ask a model about new text.

    `examples` are what an N-shot run draws from. The model must have `revision`. `precision` is the
    one that a stored run had.
    """

    study: Study
    run: PlannedRun
    definitions: dict[str, str | None]
    window: int
    limit: int
    examples: Sequence[Document] = ()
    adapter: Adapter | None = None
    revision: str | None = None
    precision: str | None = None
    gaps: Discontinuous | None = None
    min_confidence: float | None = None


def stored_extractor(folder: Path, only: Mapping[str, Any], data: DataFolders) -> Extractor:
    """`folder` is a study's, or that of an exported adapter."""
    if taught := read_taught(folder):
        return _exported_extractor(folder, taught, only)
    manifest, store = read_manifest(folder)
    check_formats(manifest)
    entry = _chosen(chosen_runs(manifest, store), store, only, folder)
    at, inputs = entry.settled_at, store.run_record(entry.run or "").inputs
    part = manifest.cell_of(at)
    # The study is cut down to this run's model, so that it needs no plug-in of a baseline's.
    stored = part.settings.model_dump(mode="json")
    settings = {key: value for key, value in stored.items() if value != []}
    settings |= {"baselines": [], "imported": [], "regimes": at.regime}
    settings["models"] = [model for model in stored["models"] if model["name"] == at.system]
    settings["training_sizes"] = at.training_size
    settings["trained_on"] = OWN if at.trained_on == INAPPLICABLE else at.trained_on
    settings["tested_on"] = at.task if part.settings.mixes_tasks else None
    settings = _moved_with(settings, folder, store)
    with validating(f"{folder / MANIFEST}: settings"):
        study = Study.model_validate(settings, context=CATALOGUE)
    language = part.languages.get(at.task)
    prompts = {name: prompt.for_texts_in(language) for name, prompt in study.prompts.items()}
    study = study.model_copy(update={"prompts": prompts})
    run = next(
        run
        for run in runs_of(study)
        if at.without_factors() in run.conditions
        and all(getattr(run, s) == getattr(entry, s) for s in SEEDS)
    )
    adapter = store.adapter(entry.adapter) if entry.adapter else None
    if adapter and adapter.digest != inputs.get("adapter"):
        raise SpanrefError(f"{adapter.folder}: not the adapter that made this run")
    if (given := study.model(at.system).adapter) and digests_of(given) != inputs.get(
        "given_adapter"
    ):
        raise SpanrefError(f"{given}: not the adapter that made this run")
    task, scored = study.tasks[at.task], store.corpus(manifest.corpus_of(at).key or "")
    # The run's limit suits texts as long as those that it was given.
    usual = np.percentile([len(document.text) for document in scored], 95)
    return Extractor(
        study,
        run,
        task.definitions(part.labels[at.task]),
        task.window or max(int(usual), 1),
        inputs.get("limit", _LIMIT),
        load_task(study, at.task, data).splits["train"] if run.example_seed is not None else (),
        adapter,
        inputs.get("model_revision"),
        inputs.get("precision"),
        manifest.corpus_of(at).gaps,
        study.min_confidence,
    )


def _moved_with(settings: Any, folder: Path, store: Store) -> Any:
    """Each path that is gone is looked for where it would be, had it moved with the study."""
    former = former_folders(folder, store)

    def moved(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: moved(item) for key, item in value.items()}
        if isinstance(value, list):
            return [*map(moved, value)]
        if not (isinstance(value, str) and os.path.isabs(value)) or os.path.exists(value):
            return value
        places = (os.path.normpath(folder.resolve() / os.path.relpath(value, f)) for f in former)
        return next(filter(os.path.exists, places), value)

    return moved(settings)


def _exported_extractor(folder: Path, taught: Taught, only: Mapping[str, Any]) -> Extractor:
    if only:
        raise SpanrefError(f"{folder} is one adapter, so --only has nothing to choose from")
    settings = {"models": {"adapter": folder}, "grounders": {taught.format: taught.grounder}}
    study = _study_of(taught.format, taught.format_parameters, settings)
    window = taught.window or taught.usual_length
    gaps = "keep" if taught.gaps else None
    return Extractor(
        study, runs_of(study)[0], taught.labels, window, taught.max_new_tokens, gaps=gaps
    )


def prompted_extractor(
    model: str,
    server: str | None,
    fmt: str,
    definitions: dict[str, str | None],
    examples: Sequence[Document],
    language: str | None,
) -> Extractor:
    examples = [document for document in keep_labels(examples, definitions) if document.spans]
    settings = {
        "models": {"name": model, "server": server},
        "prompts": {"default": {"language": language}},
        "regimes": f"{min(len(examples), 3)}-shot",
    }
    study = _study_of(*split_name(fmt), settings)
    return Extractor(
        study, runs_of(study)[0], definitions, _WINDOW, _LIMIT, examples, gaps=gap_policy(examples)
    )


def _study_of(fmt: str, parameters: dict[str, Any], settings: dict[str, Any]) -> Study:
    """Of one run, on texts that are yet to be given."""
    usual = {
        "name": "extract",
        "tasks": {"extract": {"train": ".", "test": "."}},
        "formats": fmt,
        "format_parameters": {fmt: parameters},
        "generation": {"max_new_tokens": _LIMIT},
    }
    with validating():
        return Study.model_validate(usual | settings, context=CATALOGUE)


def _chosen(
    runs: Sequence[RunEntry], store: Store, only: Mapping[str, Any], folder: Path
) -> RunEntry:
    """Runs that differ only in what they were scored on are one and the same extractor."""
    # Only a run that was decoded here has a limit, and can be asked again.
    usable = [run for run in runs if run.run and "limit" in store.run_record(run.run).inputs]
    if not usable:
        raise SpanrefError(f"{folder}: it has no finished run of a language model")
    usable = matching(usable, only, "the finished runs", _SCORING)
    if not (trained := [run for run in usable if run.at.regime == FINE_TUNED]):
        return the_one(usable, folder, _SCORING)
    if len({run.adapter for run in trained}) == 1:
        return the_one(trained, folder, (*_SCORING, "study"))
    return the_one(trained, folder, _SCORING)
