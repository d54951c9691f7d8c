"""Training and serving each of a study's models briefly, and its time at those speeds."""

from collections.abc import Hashable, Iterator, Sequence

from rich.filesize import decimal

from ...corpora import SpanrefError
from ...experiments.design.grouping import grouped
from ..jobs.adapter import AdapterJob
from ..jobs.base import Job
from ..jobs.local_run import LocalRun
from ..jobs.rehearsal import Rehearsal
from ..scheduling.queue import do_all
from ..scheduling.workers import workers_for
from ..store.store import Adapter, Store
from ..store.workspace import Workspace
from .checks import Check, checked
from .trials import ServingTrial, TrainingTrial, measured


class Rehearsals:
    """Tries out training and serving.

    `scratch` is a store that is thrown away. Trials run as jobs do, in any `workers`.
    """

    def __init__(self, scratch: Store, workers: int | None) -> None:
        self._scratch, self._workers = scratch, workers
        self._speeds: dict[Hashable, dict[str, float]] = {}
        self._adapters: dict[Hashable, Adapter] = {}

    def checks(self, jobs: Sequence[Job]) -> Iterator[Check]:
        """Of each kind of adapter and each engine, the job that needs the most memory."""
        adapters = {job.key: job for job in jobs if isinstance(job, AdapterJob)}
        for alike in grouped((_likeness(job), job) for job in adapters.values()).values():
            job = max(alike, key=lambda job: (job.longest_example, job.study.training.rank))
            yield checked(f"training {job.source.name}", lambda job=job: self._train(job))
        for alike in grouped(
            (job.loads, job) for job in jobs if isinstance(job, LocalRun)
        ).values():
            run = max(alike, key=lambda run: run.longest_prompt)
            kinds = (_likeness(adapters[job.needs]) for job in alike if job.needs)
            adapter = next(filter(None, map(self._adapters.get, kinds)), None)
            yield checked(f"serving {run.source.name}", lambda r=run, a=adapter: self._serve(r, a))

    def seconds(self, jobs: Sequence[Job], output: str = "expected_output") -> float:
        """`output` names the count of tokens that each run is taken to write."""
        total = 0.0
        for job in jobs:
            if isinstance(job, AdapterJob):
                total += job.tokens["training"] / self._speeds[_likeness(job)]["training"]
            elif isinstance(job, LocalRun):
                speeds = self._speeds[job.loads]
                total += job.tokens["prompts"] / speeds["prompts"]
                total += job.tokens[output] / speeds["output"]
        return total

    def _train(self, job: AdapterJob) -> str:
        trial = TrainingTrial.of(job)
        found = self._speeds[_likeness(job)] = self._try(trial)
        self._adapters[_likeness(job)] = trial.adapter(self._scratch)
        steps = "1 step" if found["steps"] == 1 else f"{found['steps']} steps"
        return (
            f"{job.study.training.method} in {job.precision}, {steps} on examples of up to "
            f"{found['longest']:,} tokens: {found['training']:,.0f} tokens a second, "
            f"{_memory(found)}"
        )

    def _serve(self, run: LocalRun, adapter: Adapter | None) -> str:
        found = self._speeds[run.loads] = self._try(ServingTrial.of(run, adapter=adapter))
        return (
            f"{run.engine} in {run.precision}, {found['at_once']} prompts of up to "
            f"{found['longest']:,} tokens: reads {found['prompts']:,.0f} and writes "
            f"{found['output']:,.0f} tokens a second, {_memory(found)}"
            f"{'; the adapter has an effect' if adapter else ''}"
        )

    def _try(self, trial: Rehearsal) -> dict[str, float]:
        workers = workers_for([trial], self._scratch, self._workers)[:1]
        workspace = Workspace(self._scratch, trial.key)
        for cause in do_all([trial], self._scratch, workers).values():
            if isinstance(run := trial.real, LocalRun) and workspace.failed_loading():
                cause = (
                    f"the engine {run.engine} did not start: {cause.rstrip('.')}. Mend that, or "
                    "set another `generation.engine`."
                )
            raise SpanrefError(cause)
        return measured(trial, self._scratch)


def _memory(found: dict[str, float]) -> str:
    """An engine that reserves its memory takes the same for any work, so its room says more."""
    held = decimal(int(found["peak"]))
    if room := found.get("room"):
        return f"reserves {held}, with room for {room:,} tokens"
    return f"peak memory {held}"


def _likeness(job: AdapterJob) -> Hashable:
    return job.chat.files, job.precision, job.study.training.method
