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
from ..store.heats import Cost, Heat, standings_in
from ..store.store import Store
from ..taggers.base import AnyTagger, Tagger, ZeroShotTagger
from ..tracking import check_trackers
from .adapter import AdapterJob
from .base import Job, Memo
from .choice import Choice, Option, choices_among, winners_adapters
from .deferred import Deferred
from .generated_run import GeneratedRun
from .halving import Halving, halvings_in
from .imported_run import ImportedRun
from .imported_spans import ImportedSpansRun
from .local_model import chat_of
from .local_run import LocalRun, sharing_engines
from .server_run import ServerRun
from .study_data import Checking, tasks_by_cell
from .tagger_run import TaggerRun, without_blind_taggers
from .zero_shot_run import ZeroShotRun

# By part and key.
_Adapters = set[tuple[str, str | None]]


@dataclass(frozen=True)
class StudyJobs:
    """All the jobs of a study, and their data.

    `suite` lacks the runs that the data rule out. `tasks` are by part, cell and name. A job that
    several parts need is in `jobs` for each. `jobs` also has those of every option of the
    `choices`, and of every cell of the `halvings`, but not their stops.
    """

    suite: Suite
    tasks: dict[str, dict[Cell, dict[str, TaskData]]]
    jobs: list[Job]
    choices: list[Choice]
    halvings: list[Halving]

    @property
    def absent(self) -> list[str]:
        """Why some external sets have no jobs."""
        loaded = [task for cells in self.tasks.values() for task in cells[()].values()]
        return list(dict.fromkeys(reason for task in loaded for reason in task.absent.values()))

    @property
    def certain(self) -> list[Job]:
        """Those that wait for no choice, and for no round of halving."""
        entrants = (own for heat in self._heats for cell in heat.cells for own in cell)
        return self._with([], set(), {entrant.stops[0] for entrant in entrants})

    @property
    def deferred(self) -> list[Deferred]:
        """All the other work."""
        rounds = (own for halving in self.halvings for own in halving.deferred())
        return [*rounds, *winners_adapters(self.choices), *self.choices]

    def due(self, store: Store) -> list[Job]:
        """Those that are known by now to be needed."""
        chosen = [choice.chosen(store) for choice in self.choices]
        return self._with(chosen, *self._halved(store, None))

    def expected(self, store: Store) -> list[Job]:
        """For counting: the costliest that can win stands in for a winner not yet known."""
        tokens = {job.key: job.whole_tokens for job in self.jobs if isinstance(job, AdapterJob)}
        through, stops = self._halved(store, lambda cell: tokens[cell[0].adapter])

        def stand_in(choice: Choice) -> Option:
            def rank(option: Option) -> tuple[bool, bool, int]:
                trial, job = option.trials[0], option.job
                is_through = (trial.study.name, trial.needs) in through
                return is_through, not job.stored(store), tokens.get(job.needs or "", 0)

            return max(choice.options, key=rank)

        return self._with([c.chosen(store) or stand_in(c) for c in self.choices], through, stops)

    @property
    def _heats(self) -> list[Heat]:
        return [halving.heat for halving in self.halvings]

    def _halved(self, store: Store, cost: Cost | None) -> tuple[_Adapters, set[str]]:
        """The adapters that are through their rounds, and the stops on the way."""
        standings = standings_in(self._heats, store, cost).items()
        stops = {key for heat in self._heats for key in heat.stops_due(store, cost)}
        return {adapter for adapter, own in standings if own == "through"}, stops

    def _with(
        self, chosen: Iterable[Option | None], through: _Adapters, stops: set[str]
    ) -> list[Job]:
        left_out = {option.job for choice in self.choices for option in choice.options}
        left_out -= {option.job for option in chosen if option}
        trials = (trial for halving in self.halvings for trial in halving.trials)
        left_out |= {trial for trial in trials if (trial.study.name, trial.needs) not in through}
        kept = [job for job in self.jobs if job not in left_out]
        needed = {(job.study.name, job.needs) for job in kept}
        legs = [stop for halving in self.halvings for stop in halving.stops if stop.key in stops]
        return legs + [j for j in kept if j.kind == "runs" or (j.study.name, j.key) in needed]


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
    halvings: list[Halving] = []
    for grid in suite.grids:
        with checking("a run would stop"):
            halvings += halvings_in(grid, jobs)
    return StudyJobs(suite, tasks, jobs, [*choices_among(suite.runs, jobs, halvings)], halvings)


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
