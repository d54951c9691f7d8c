"""A study and its jobs as a manifest."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...analysis.data.description import Part
from ...analysis.data.facts import conversion_counts, tagging_counts, without_idle_factors
from ...analysis.data.gold import Gold
from ...corpora import Document
from ...corpora.audit import count_corpus, leaked
from ...corpora.labels import plain_label
from ...corpora.model import labels_of
from ...experiments.design.axes import ALL_DOCUMENTS, SEEDS, axes_except, axes_in
from ...experiments.design.factors import DEVELOPMENT
from ...experiments.design.sources import Source
from ...experiments.planning.grid import Cell, Grid
from ...experiments.planning.runs import PlannedRun
from ...experiments.planning.suite import Suite
from ...experiments.planning.task_data import TaskData
from ...experiments.settings.schema import Study
from ...formats import get_format
from ...scorers.stages import evaluate_gold
from ..engines.registry import choose_engine
from ..jobs.base import Job
from ..jobs.gathering import StudyJobs
from ..jobs.local_run import LocalRun
from ..store.manifest import Manifest, RunEntry
from ..store.plugin_files import plugins_used_by
from ..store.store import Store


def describe_study(
    suite: Suite, gathered: StudyJobs, out: Path, store: Store, source_free: bool
) -> Manifest:
    """Also puts the scored documents into the store."""
    parts = {
        grid.name: _part(grid, gathered.tasks[grid.name], gathered.jobs, store)
        for grid in suite.grids
    }
    content = {
        "store": os.path.relpath(store.root.resolve(), out.resolve()),
        "source": _source(suite, out),
        "name": suite.name,
        "description": suite.description,
        "changes": suite.changes,
        "absent": gathered.absent,
        "left_out": suite.left_out,
        "source_free": source_free,
        "published": suite.published,
        "statistics": suite.statistics,
        "tables": suite.tables,
        "contrasts": [contrast._asdict() for contrast in suite.contrasts],
        "parts": parts,
        "votes": [vote for grid in suite.grids for vote in grid.votes],
        "runs": describe_runs(suite, parts, gathered, store),
    }
    if gathered.halvings:
        content["heats"] = [halving.heat for halving in gathered.halvings]
    manifest = Manifest.model_validate(content)
    manifest.plugins = plugins_used_by(manifest)
    return manifest


def _source(suite: Suite, out: Path) -> str:
    """A built-in's name, or the file's path from `out`, so that the two can move together."""
    source = suite.source
    return source if isinstance(source, str) else os.path.relpath(source, out.resolve())


def describe_runs(
    suite: Suite, parts: Mapping[str, Part], gathered: StudyJobs, store: Store
) -> list[RunEntry]:
    """As the store has them now."""
    job_of = {job.planned: job for job in gathered.jobs}
    choice_of = {choice.planned: choice.key for choice in gathered.choices}

    def entry(grid: Grid, run: PlannedRun) -> RunEntry:
        if job := job_of.get(run):
            fields = {"run": job.stored(store), "adapter": job.needs, "job": job.key}
            fields |= {"concurrency": None, **job.served, **job.label_facts}
            fields["adapter_id"] = run.adapter and run.adapter.id
            if job.needs and not (fields["run"] and store.has_weights(job.needs)):
                fields["inputs"] = job.inputs
        else:  # Its data is absent, or it waits for a choice.
            fields = {"run": None, "adapter": None, "job": None, "engine": parts[grid.name].engine}
            fields |= grid.study.generation.model_dump(include={"concurrency", "draft_tokens"})
        if run.options:
            fields["options"] = [entry(grid, option) for option in run.options]
            fields["choice"] = choice_of.get(run)
        planned = ("id", "question", "conditions", "source_tasks", *SEEDS)
        return RunEntry.model_validate({name: getattr(run, name) for name in planned} | fields)

    return [entry(grid, run) for grid in suite.grids for run in grid.runs]


def _part(
    grid: Grid, tasks: Mapping[Cell, Mapping[str, TaskData]], jobs: Sequence[Job], store: Store
) -> Part:
    """Only the scored documents are stored, so the other splits are counted here."""
    corpora: dict[object, dict[str, Any]] = {}

    def cell(values: Cell) -> dict[str, Any]:
        study, loaded = grid.cells[values], tasks[values]
        if (alike := tuple(map(id, loaded.values()))) not in corpora:
            corpora[alike] = {name: _corpora(grid, study, name, loaded, store) for name in loaded}
        return {
            "settings": study,
            "labels": {name: data.labels for name, data in loaded.items()},
            "languages": {name: data.language for name, data in loaded.items()},
            "corpora": corpora[alike],
        }

    study, targets = grid.study, _targets(grid.study, jobs)
    content = cell(()) | {
        "engine": choose_engine(study.generation.engine) if targets else None,
        "targets": targets,
        "grounders": {fmt: study.grounders_of(fmt) for fmt in study.formats},
        **_task_facts(grid, tasks),
    }
    if grid.factors:
        content["factors"] = grid.factors
        content["cells"] = [{"values": dict(v)} | cell(v) for v in grid.cells if v]
    return Part.model_validate(content)


def _task_facts(
    grid: Grid, tasks: Mapping[Cell, Mapping[str, TaskData]]
) -> dict[str, list[dict[str, Any]]]:
    """Each names the factors that set something of its task, or of a format."""
    variants = {}
    used = ((name, run) for run in grid.possible_runs for name in (run.at.task, *run.source_tasks))
    for name, cell in dict.fromkeys((name, tuple(run.factors.items())) for name, run in used):
        read = ("tasks", name), ("format_parameters",)
        reaching = [f.factor.name for f in grid.levels if any(map(f.touches, read))]
        values = tuple(item for item in cell if item[0] in reaching)
        variants.setdefault((name, values), cell)
    facts: dict[str, list[dict[str, Any]]] = {"splits": [], "conversions": [], "tagging": []}
    for (name, values), cell in variants.items():
        study, data = grid.cells[cell], tasks[cell][name]
        task = {"study": study.name, "task": name, **dict(values)}
        facts["conversions"] += [task | fact for fact in _conversions(study, name, data)]
        for split, documents in data.splits.items():
            at = task | {"split": split}
            if documents:
                facts["splits"].append(at | asdict(count_corpus(documents)))
            is_tagged = any(baseline.learns for baseline in study.baselines)
            if documents and is_tagged and split in ("train", *study.splits):
                protocol = study.tasks[name].protocol_of(split)
                facts["tagging"].append(at | tagging_counts(documents, protocol))
    return {kind: without_idle_factors(found) for kind, found in facts.items()}


def _corpora(
    grid: Grid, study: Study, name: str, tasks: Mapping[str, TaskData], store: Store
) -> dict[str, dict[str, Any]]:
    """One task's scored splits, with what each training set has of them."""
    data, task, runs = tasks[name], study.tasks[name], [r for r in grid.runs if r.at.task == name]
    sets = {size: (size, [Source(name)]) for size in (ALL_DOCUMENTS, *study.training_sizes)}
    sets |= {r.at.training_set: (r.at.training_size, [*r.sources]) for r in runs if r.sources}
    training = {
        key: [document for own in sources for document in tasks[own.task].training(size, own)]
        for key, (size, sources) in sets.items()
    }
    taught = {key: documents for key, documents in training.items() if documents}
    # A model can repeat what it learned, on whichever task it is asked.
    learned = (study.tasks[own] for run in runs for own in run.source_tasks)
    repeats_secrets = any(source.is_restricted("train") for source in learned)

    def corpus(split: str) -> dict[str, Any]:
        gold = Gold(scored := data.splits.get(split, []))
        return {
            "key": None if split in data.absent else store.keep_corpus(scored),
            "protocol": task.protocol_of(split),
            "gaps": data.gaps.get(split),
            "restricted": task.is_restricted(split) or repeats_secrets,
            "leaked": {key: leaked(scored, documents) for key, documents in training.items()},
            "seen": {key: gold.seen_in(documents) for key, documents in taught.items()},
            "unseen_labels": {key: _unseen(data.labels, own) for key, own in taught.items()},
            "also_tested": sorted(data.also_tested) if split == DEVELOPMENT else [],
        }

    return {split: corpus(split) for split in grid.splits_of(name)}


def _unseen(labels: Sequence[str], training: Sequence[Document]) -> list[str]:
    seen = {*map(plain_label, labels_of(training))}
    return [label for label in labels if plain_label(label) not in seen]


def _targets(study: Study, jobs: Sequence[Job]) -> list[dict[str, Any]]:
    axes = axes_except("study", "split", "regime", *axes_in("decoding"))
    adapters = {job.key: job.target_facts for job in jobs if job.kind == "adapters"}
    facts: dict[object, dict[str, Any]] = {}
    for job in jobs:
        if isinstance(job, LocalRun) and job.study.name == study.name:
            setting = job.planned.setting
            place = {"study": study.name, **{axis: setting[axis] for axis in axes}}
            place |= {"grounder": study.grounders_of(setting.format)[0], "target_tokens": None}
            own = facts.setdefault((setting, job.encoded_by[0]), place)
            own |= job.target_facts | adapters.get(job.needs or "", {})
    return list(facts.values())


def _conversions(study: Study, task: str, data: TaskData) -> Iterator[dict[str, Any]]:
    for split in ("train", "development"):
        for fmt in study.formats if (corpus := data.splits[split]) else ():
            grounder, window = study.grounders_of(fmt)[0], study.tasks[task].window
            found = evaluate_gold(
                corpus,
                get_format(study.variant(fmt)),
                data.labels,
                grounder=grounder,
                window=window,
            )
            axes = {"split": split, "format": fmt, "grounder": grounder}
            yield axes | conversion_counts(corpus, found)
