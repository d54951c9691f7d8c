"""Training and serving each of a study's models briefly, and the speeds that it showed."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.filesize import decimal

from ...corpora import SpanrefError
from ...experiments.design.grouping import grouped
from ..jobs.adapter import AdapterJob
from ..jobs.base import Job
from ..jobs.local_run import LocalRun
from ..jobs.rehearsal import Rehearsal
from ..scheduling.queue import do_all
from ..scheduling.speeds import training_speed
from ..scheduling.workers import workers_for
from ..store.speeds import Speed, kind_of
from ..store.store import Adapter, Store
from ..store.workspace import Workspace
from .checks import Check, checked
from .trials import ServingTrial, TrainingTrial, measured


class Rehearsals:
    """Tries out training and serving.

    `scratch` is a store that is thrown away. Trials run as jobs do, in any `workers`, and leave
    their `speeds`.
    """

    def __init__(self, scratch: Store, workers: int | None) -> None:
        self._scratch, self._workers = scratch, workers
        self.speeds: list[Speed] = []
        self._adapters: dict[str, Adapter] = {}

    def checks(self, jobs: Sequence[Job]) -> Iterator[Check]:
        """Of each kind of adapter and each engine, the job that needs the most memory."""
        adapters = {job.key: job for job in jobs if isinstance(job, AdapterJob)}
        for alike in grouped((kind_of(job.inputs), job) for job in adapters.values()).values():
            job = max(alike, key=lambda job: (job.longest_example, job.study.training.rank))
            yield checked(f"training {job.source.name}", lambda job=job: self._train(job))
        for alike in grouped(
            (job.loads, job) for job in jobs if isinstance(job, LocalRun)
        ).values():
            run = max(alike, key=lambda run: run.longest_prompt)
            kinds = (kind_of(adapters[job.needs].inputs) for job in alike if job.needs)
            adapter = next(filter(None, map(self._adapters.get, kinds)), None)
            yield checked(f"serving {run.source.name}", lambda r=run, a=adapter: self._serve(r, a))

    def _train(self, job: AdapterJob) -> str:
        trial = TrainingTrial.of(job)
        found = self._try(trial)
        self._note(job, found, training_speed(found["a_token"]))
        self._adapters[kind_of(job.inputs)] = trial.adapter(self._scratch)
        steps = "1 step" if found["steps"] == 1 else f"{found['steps']} steps"
        return (
            f"{job.study.training.method} in {job.precision}, {steps} on examples of up to "
            f"{found['longest']:,} tokens: {found['training']:,.0f} tokens a second, "
            f"{_memory(found)}"
        )

    def _serve(self, run: LocalRun, adapter: Adapter | None) -> str:
        found = self._try(ServingTrial.of(run, adapter=adapter))
        a_token = {"prompts": 1 / found["prompts"], "expected_output": 1 / found["output"]}
        self._note(run, found, a_token)
        return (
            f"{run.engine} in {run.precision}, {found['at_once']} prompts of up to "
            f"{found['longest']:,} tokens: reads {found['prompts']:,.0f} and writes "
            f"{found['output']:,.0f} tokens a second, {_memory(found)}"
            f"{'; the adapter has an effect' if adapter else ''}"
        )

    def _note(self, job: Job, found: dict[str, Any], a_token: dict[str, float]) -> None:
        where = {"kind": kind_of(job.inputs), "hardware": found["hardware"]}
        self.speeds.append(Speed(**where, a_token=a_token, start=found["start"]))

    def _try(self, trial: Rehearsal) -> dict[str, Any]:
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


def _memory(found: dict[str, Any]) -> str:
    """An engine that reserves its memory takes the same for any work, so its room says more."""
    held = decimal(int(found["peak"]))
    if room := found.get("room"):
        return f"reserves {held}, with room for {room:,} tokens"
    return f"peak memory {held}"
