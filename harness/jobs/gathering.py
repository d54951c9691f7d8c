"""A study's jobs, for `plan`, `run` and `submit` alike. Only here is a job's kind decided."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

from ...corpora import SpanrefError
from ...corpora.builtin import DataFolders
from ...experiments.jobs import PlannedRun, runs_of
from ...experiments.models import Imported, Model
from ...experiments.schema import Study
from ...experiments.suite import Suite
from ...experiments.tasks import TaskData, load_task
from ..libraries import with_torch
from ..models import hardware
from ..store.store import Store
from ..taggers import Tagger
from .adapter import AdapterJob
from .base import Job, Memo
from .generated_run import GeneratedRun
from .imported_run import ImportedRun
from .local_model import chat_of
from .local_run import LocalRun, sharing_engines
from .server_run import ServerRun
from .tagger_run import TaggerRun

# Encloses each step that can be refused, and is told what the step needs.
Checking = Callable[[str], AbstractContextManager[object]]


@dataclass(frozen=True)
class StudyJobs:
    """`tasks` are by part and name. A job that several parts need is in `jobs` for each."""

    tasks: dict[str, dict[str, TaskData]]
    jobs: list[Job]

    @property
    def absent(self) -> list[str]:
        """Why some external sets have no jobs."""
        loaded = [task for tasks in self.tasks.values() for task in tasks.values()]
        return list(dict.fromkeys(reason for task in loaded for reason in task.absent.values()))


def gather_jobs(
    suite: Suite, data: DataFolders, precision: str | None, checking: Checking = nullcontext
) -> StudyJobs:
    """Makes every check that needs no model, so that a refusal comes before any training.

    `precision` is what `auto` stands for, where the jobs will run on another machine.
    """
    tasks: dict[str, dict[str, TaskData]] = {part.name: {} for part in suite.parts}
    for part in suite.parts:
        for name in part.tasks:
            with checking("data"):
                tasks[part.name][name] = load_task(part, name, data)
    memo = Memo()
    for model in (model for part in suite.parts for model in part.models if not model.server):
        with checking("libraries"):
            with_torch("transformers")
        with checking("model access"):
            chat_of(model, memo)

    jobs: list[Job] = []
    for part in suite.parts:
        for run in runs_of(part):
            task = tasks[part.name].get(run.at.task)
            if task and run.at.split not in task.absent:
                with checking("a run would stop"):
                    for job in _jobs_for(part, run, task, memo, precision):
                        job.check()
                        jobs.append(job)
    return StudyJobs(tasks, _in_working_order(jobs, suite))


def _jobs_for(
    study: Study, run: PlannedRun, data: TaskData, memo: Memo, precision: str | None
) -> list[Job]:
    source = run.source
    if isinstance(source, Tagger):
        precision = (precision or hardware.auto_precision()) if source.needs_device else None
        return [TaggerRun(study, run, data, memo, precision, source)]
    job = generated_run(study, run, data, memo, precision)
    if not ((planned := run.adapter) and isinstance(job, LocalRun)):
        return [job]
    adapter = memo.get(
        (study.name, planned),
        lambda: AdapterJob(study, planned, data, memo, job.precision, job.source),
    )
    return [adapter, replace(job, adapter_key=adapter.key)]


def generated_run(
    study: Study, run: PlannedRun, data: TaskData, memo: Memo, precision: str | None = None
) -> GeneratedRun:
    match source := run.source:
        case Imported():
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
    """Quick jobs come first. Then each part trains, and makes its runs a model at a time."""
    ordered = [job for job in jobs if not isinstance(job, AdapterJob | LocalRun)]
    runs = sharing_engines([job for job in jobs if isinstance(job, LocalRun)])
    for part in suite.parts:
        adapters = (job for job in jobs if isinstance(job, AdapterJob) and job.study is part)
        ordered += dict.fromkeys(adapters)
        for model in part.models:
            ordered += [run for run in runs if run.study is part and run.source is model]
    return ordered


def jobs_to_do(jobs: Sequence[Job], store: Store) -> list[Job]:
    """Those that the store lacks, each once. An adapter is trained only for a missing run.

    A deleted adapter may come back with other weights, so all its runs are then tried again. Each
    is found in the store if the weights are the same.
    """
    distinct: dict[str, Job] = {}
    for job in jobs:
        distinct.setdefault(job.key, job)
    lacking = {key for key, job in distinct.items() if not job.stored(store)}
    to_train = lacking & {distinct[key].needs for key in lacking}
    wanted = (lacking - {job.needs for job in jobs}) | to_train
    return [job for key, job in distinct.items() if key in wanted or job.needs in to_train]
