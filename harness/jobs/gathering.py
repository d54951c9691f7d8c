"""A study's jobs, for `plan`, `run` and `submit` alike. Only here is a job's kind decided."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

from ...corpora import SpanrefError
from ...corpora.builtin.named import DataFolders
from ...experiments.design.grouping import grouped
from ...experiments.planning.grid import Cell
from ...experiments.planning.runs import PlannedRun
from ...experiments.planning.suite import Suite
from ...experiments.planning.task_data import TaskData
from ...experiments.settings.imports import ImportedGenerations, ImportedSpans
from ...experiments.settings.models import Model
from ...experiments.settings.schema import Study
from ..libraries import with_torch
from ..models import hardware
from ..store.store import Store
from ..taggers.base import AnyTagger, Tagger, ZeroShotTagger
from ..tracking import check_trackers
from .adapter import AdapterJob
from .base import Job, Memo
from .choice import Choice, Option, choices_among
from .generated_run import GeneratedRun
from .imported_run import ImportedRun
from .imported_spans import ImportedSpansRun
from .local_model import chat_of
from .local_run import LocalRun, sharing_engines
from .server_run import ServerRun
from .study_data import Checking, tasks_by_cell
from .tagger_run import TaggerRun, without_blind_taggers
from .zero_shot_run import ZeroShotRun


@dataclass(frozen=True)
class StudyJobs:
    """All the jobs of a study, and their data.

    `suite` lacks the runs that the data rule out. `tasks` are by part, cell and name. A job that
    several parts need is in `jobs` for each. `jobs` also has those of every option of the
    `choices`.
    """

    suite: Suite
    tasks: dict[str, dict[Cell, dict[str, TaskData]]]
    jobs: list[Job]
    choices: list[Choice]

    @property
    def absent(self) -> list[str]:
        """Why some external sets have no jobs."""
        loaded = [task for cells in self.tasks.values() for task in cells[()].values()]
        return list(dict.fromkeys(reason for task in loaded for reason in task.absent.values()))

    def with_options(self, options: Iterable[Option | None]) -> list[Job]:
        """The jobs that wait for no choice, and those of these options."""
        left_out = {option.job for choice in self.choices for option in choice.options}
        left_out -= {option.job for option in options if option}
        return [job for job in self.jobs if job not in left_out]

    def due(self, store: Store) -> list[Job]:
        """Those that are known by now to be needed."""
        return self.with_options(choice.chosen(store) for choice in self.choices)

    def expected(self, store: Store) -> list[Job]:
        """For counting: an option that is not stored stands in for a winner not yet known."""

        def stand_in(choice: Choice) -> Option:
            missing = (option for option in choice.options if not option.job.stored(store))
            return next(missing, choice.options[0])

        return self.with_options(c.chosen(store) or stand_in(c) for c in self.choices)


def gather_jobs(
    suite: Suite, data: DataFolders, precision: str | None, checking: Checking = nullcontext
) -> StudyJobs:
    """Makes every check that needs no model, so that a refusal comes before any training.

    `precision` is what `auto` stands for, where the jobs will run on another machine.
    """
    memo = Memo()
    tasks = {grid.name: tasks_by_cell(grid, data, memo, checking) for grid in suite.grids}
    for part in suite.parts:
        with checking("libraries"):
            check_trackers(part.tracking)
    studies = (study for grid in suite.grids for study in grid.cells.values())
    for model in (model for study in studies for model in study.models if not model.server):
        with checking("libraries"):
            memo.get("transformers", lambda: with_torch("transformers"))
        with checking("model access"):
            chat_of(model, memo)

    suite = without_blind_taggers(suite, tasks)
    jobs: list[Job] = []
    for grid in suite.grids:
        for run in grid.possible_runs:
            loaded = tasks[grid.name][tuple(run.factors.items())]
            is_at_hand = loaded.keys() >= {run.at.task, *run.source_tasks}
            if is_at_hand and run.at.split not in loaded[run.at.task].absent:
                with checking("a run would stop"):
                    for job in _jobs_for(grid.cell(run.factors), run, loaded, memo, precision):
                        job.check()
                        jobs.append(job)
    jobs = _in_working_order(jobs, suite)
    return StudyJobs(suite, tasks, jobs, [*choices_among(suite.runs, jobs)])


def _jobs_for(
    study: Study, run: PlannedRun, tasks: Mapping[str, TaskData], memo: Memo, precision: str | None
) -> list[Job]:
    source, data = run.source, tasks[run.at.task]
    sources = {own: tasks[own.task] for own in run.sources}
    if isinstance(source, AnyTagger):
        precision = (precision or hardware.auto_precision()) if source.needs_device else None
        if isinstance(source, ZeroShotTagger):
            return [ZeroShotRun(study, run, data, memo, precision, source)]
        assert isinstance(source, Tagger)
        return [TaggerRun(study, run, data, memo, precision, source, sources=sources)]
    if isinstance(source, ImportedSpans):
        return [ImportedSpansRun(study, run, data, memo, None, source)]
    job = generated_run(study, run, data, memo, precision)
    if not ((planned := run.adapter) and isinstance(job, LocalRun)):
        return [job]
    given = study, planned, tasks[run.source_tasks[0]], memo, job.precision, job.source
    adapter = memo.get(
        (study.name, planned),
        lambda: AdapterJob(*given, runs_here=precision is None, sources=sources),
    )
    return [adapter, replace(job, adapter_key=adapter.key, sources=sources)]


def generated_run(
    study: Study, run: PlannedRun, data: TaskData, memo: Memo, precision: str | None = None
) -> GeneratedRun:
    match source := run.source:
        case ImportedGenerations():
            return ImportedRun(study, run, data, memo, None, source)
        case Model() if source.server:
            return ServerRun(study, run, data, memo, None, source, source.server)
        case Model():
            if study.precision != "auto":
                precision = study.precision
            precision = precision or hardware.auto_precision()
            return LocalRun(study, run, data, memo, precision, source)
    raise SpanrefError(f"{run.id} has no generations")


def _in_working_order(jobs: Sequence[Job], suite: Suite) -> list[Job]:
    """Quick jobs come first. Then each part trains, and makes its runs an engine at a time."""
    ordered = _by_what_they_load(job for job in jobs if not isinstance(job, AdapterJob | LocalRun))
    adapters = dict.fromkeys(job for job in jobs if isinstance(job, AdapterJob))
    runs = sharing_engines([job for job in jobs if isinstance(job, LocalRun)])
    for part in suite.parts:
        ordered += [adapter for adapter in adapters if adapter.study.name == part.name]
        ordered += _by_what_they_load(run for run in runs if run.study.name == part.name)
    return ordered


def _by_what_they_load(jobs: Iterable[Job]) -> list[Job]:
    return [job for alike in grouped((job.loads, job) for job in jobs).values() for job in alike]


def jobs_to_do(jobs: Sequence[Job], store: Store) -> list[Job]:
    """Those that the store lacks, each once. An adapter is trained only for a missing run.

    A deleted adapter may come back with other weights, so all its runs are then tried again. Each
    is found in the store if the weights are the same. One that diverged is not tried again.
    """
    distinct: dict[str, Job] = {}
    for job in jobs:
        distinct.setdefault(job.key, job)
    lacking = {key for key, job in distinct.items() if not job.stored(store)}
    awaited = {distinct[key].needs for key in lacking}
    to_train = {key for key in lacking if key in awaited}
    wanted = (lacking - {job.needs for job in jobs}) | to_train
    to_do = [job for key, job in distinct.items() if key in wanted or job.needs in to_train]
    diverged = {key for key in to_train if store.divergence(key)}
    return [job for job in to_do if not diverged & {job.key, job.needs}]
