"""A study and its jobs as a manifest."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...analysis.data.description import Part
from ...analysis.data.facts import conversion_counts, tagging_counts, without_idle_factors
from ...analysis.data.gold import Gold
from ...corpora.audit import count_corpus, leaked
from ...experiments.design.axes import ALL_DOCUMENTS, SEEDS, axes_except, axes_in
from ...experiments.design.factors import DEVELOPMENT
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
from ..jobs.local_model import LocalModelJob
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
        "source_free": source_free,
        "published": suite.published,
        "statistics": suite.statistics,
        "tables": suite.tables,
        "contrasts": [contrast._asdict() for contrast in suite.contrasts],
        "parts": parts,
        "votes": [vote for grid in suite.grids for vote in grid.votes],
        "runs": describe_runs(suite, parts, gathered, store),
    }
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
        planned = ("id", "question", "conditions", *SEEDS)
        return RunEntry.model_validate({name: getattr(run, name) for name in planned} | fields)

    return [entry(grid, run) for grid in suite.grids for run in grid.runs]


def _part(
    grid: Grid, tasks: Mapping[Cell, Mapping[str, TaskData]], jobs: Sequence[Job], store: Store
) -> Part:
    """Only the scored documents are stored, so the other splits are counted here."""
    corpora: dict[int, dict[str, Any]] = {}

    def cell(values: Cell) -> dict[str, Any]:
        study = grid.cells[values]
        for name, data in tasks[values].items():
            if id(data) not in corpora:
                corpora[id(data)] = {s: _corpus(study, name, s, data, store) for s in study.splits}
        return {
            "settings": study,
            "labels": {name: data.labels for name, data in tasks[values].items()},
            "languages": {name: data.language for name, data in tasks[values].items()},
            "corpora": {name: corpora[id(data)] for name, data in tasks[values].items()},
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
    for run in grid.possible_runs:
        name, cell = run.at.task, tuple(run.factors.items())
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
            if documents and study.baselines and split in ("train", *study.splits):
                protocol = study.tasks[name].protocol_of(split)
                facts["tagging"].append(at | tagging_counts(documents, protocol))
    return {kind: without_idle_factors(found) for kind, found in facts.items()}


def _corpus(study: Study, task: str, split: str, data: TaskData, store: Store) -> dict[str, Any]:
    scored = data.splits.get(split, [])
    trained_on = {size: data.training(size) for size in (ALL_DOCUMENTS, *study.training_sizes)}
    gold = Gold(scored)
    return {
        "key": None if split in data.absent else store.keep_corpus(scored),
        "protocol": study.tasks[task].protocol_of(split),
        "restricted": study.tasks[task].is_restricted(split),
        "leaked": {size: leaked(scored, training) for size, training in trained_on.items()},
        "seen": {size: gold.seen_in(training) for size, training in trained_on.items() if training},
        "also_tested": sorted(data.also_tested) if split == DEVELOPMENT else [],
    }


def _targets(study: Study, jobs: Sequence[Job]) -> list[dict[str, Any]]:
    axes = axes_except("study", "split", "regime", *axes_in("decoding"))
    facts: dict[object, dict[str, Any]] = {}
    for job in jobs:
        if isinstance(job, LocalModelJob) and job.study.name == study.name:
            setting = job.planned.setting
            place = {"study": study.name, **{axis: setting[axis] for axis in axes}}
            place |= {"grounder": study.grounders_of(setting.format)[0], "target_tokens": None}
            facts.setdefault((setting, job.encoded_by), place).update(job.target_facts)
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
