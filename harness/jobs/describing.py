"""A study and its jobs as a manifest."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...analysis.axes import ALL_DOCUMENTS, axes_except, axes_in
from ...analysis.descriptions import conversion_counts, tagging_counts
from ...analysis.study import Part
from ...corpora.audit import count_corpus, leaked
from ...experiments.jobs import PlannedRun, runs_of
from ...experiments.schema import Study
from ...experiments.suite import Suite
from ...experiments.tasks import TaskData
from ...formats import get_format
from ...scorers.stages import evaluate_gold
from ..engines.registry import choose_engine
from ..store.manifest import Manifest, RunEntry
from ..store.store import Store
from .base import Job
from .gathering import StudyJobs, jobs_to_do

_NOT_SETTINGS = {"contrasts", "tables", "statistics", "slurm"}


def describe_study(
    suite: Suite, gathered: StudyJobs, out: Path, store: Store, source_free: bool
) -> Manifest:
    """Also puts the scored documents into the store."""
    parts = {
        part.name: _part(part, gathered.tasks[part.name], gathered.jobs, store)
        for part in suite.parts
    }
    content = {
        "store": os.path.relpath(store.root.resolve(), out.resolve()),
        "name": suite.name,
        "description": suite.description,
        "changes": suite.changes,
        "absent": gathered.absent,
        "source_free": source_free,
        "published": suite.published,
        "statistics": suite.statistics.model_dump(),
        "tables": suite.tables,
        "contrasts": [contrast._asdict() for contrast in suite.contrasts],
        "parts": parts,
        "runs": describe_runs(suite, parts, gathered.jobs, store),
    }
    return Manifest.model_validate(content)


def describe_runs(
    suite: Suite, parts: Mapping[str, Part], jobs: Sequence[Job], store: Store
) -> list[RunEntry]:
    """As the store has them now."""
    job_of = {job.planned: job for job in jobs}
    to_do = {job.key for job in jobs_to_do(jobs, store)}

    def entry(study: Study, run: PlannedRun) -> RunEntry:
        if job := job_of.get(run):
            fields = {"run": job.stored(store), "adapter": job.needs, "job": job.key}
            fields |= {"concurrency": None, **job.served}
            fields["adapter_id"] = run.adapter and run.adapter.id
            if job.needs and job.key in to_do:
                fields["inputs"] = job.inputs
        else:  # Its data is absent.
            fields = {"run": None, "adapter": None, "job": None, "engine": parts[study.name].engine}
            fields |= study.generation.model_dump(include={"concurrency", "draft_tokens"})
        planned = ("id", "question", "conditions", "seed", "example_seed")
        return RunEntry.model_validate({name: getattr(run, name) for name in planned} | fields)

    return [entry(part, run) for part in suite.parts for run in runs_of(part)]


def _part(study: Study, tasks: Mapping[str, TaskData], jobs: Sequence[Job], store: Store) -> Part:
    """Only the scored documents are stored, so the other splits are counted here."""
    splits = [
        ({"study": study.name, "task": name, "split": split}, documents)
        for name, data in tasks.items()
        for split, documents in data.splits.items()
        if documents
    ]
    targets = _targets(study, jobs)
    content = {
        "settings": study.model_dump(mode="json", exclude=_NOT_SETTINGS),
        "engine": choose_engine(study.generation.engine) if targets else None,
        "targets": targets,
        "grounders": {fmt: study.grounders_of(fmt) for fmt in study.formats},
        "labels": {name: data.labels for name, data in tasks.items()},
        "splits": [at | asdict(count_corpus(documents)) for at, documents in splits],
        "conversions": [*_conversions(study, tasks)],
        "tagging": [
            at | tagging_counts(documents, study.tasks[at["task"]].protocol_of(at["split"]))
            for at, documents in splits
            if study.baselines and at["split"] in ("train", *study.splits)
        ],
        "corpora": {
            name: {split: _corpus(study, name, split, data, store) for split in study.splits}
            for name, data in tasks.items()
        },
    }
    return Part.model_validate(content)


def _corpus(study: Study, task: str, split: str, data: TaskData, store: Store) -> dict[str, Any]:
    return {
        "key": None if split in data.absent else store.keep_corpus(data.splits[split]),
        "protocol": study.tasks[task].protocol_of(split),
        "restricted": study.tasks[task].is_restricted(split),
        "leaked": {
            size: leaked(data.splits.get(split, []), data.training(size))
            for size in dict.fromkeys([ALL_DOCUMENTS, *study.training_sizes])
        },
    }


def _targets(study: Study, jobs: Sequence[Job]) -> list[dict[str, Any]]:
    axes = axes_except("study", "split", "regime", *axes_in("decoding"))
    facts: dict[object, dict[str, Any]] = {}
    for job in (job for job in jobs if job.study is study and job.target_facts):
        setting = job.planned.setting
        place = {"study": study.name, **{axis: setting[axis] for axis in axes}}
        place["grounder"] = study.grounders_of(setting.format)[0]
        facts.setdefault(setting, place | {"target_tokens": None}).update(job.target_facts)
    return list(facts.values())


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
