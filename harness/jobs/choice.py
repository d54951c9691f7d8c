"""A run whose settings are chosen on development data. Only the winner's job is ever done."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...experiments.design.factors import DEVELOPMENT
from ...experiments.design.tuning import Trial, choosing_f1, searches, winner
from ...experiments.planning.runs import PlannedRun
from ..store.keys import key_of
from ..store.reading import Reading
from ..store.store import Store
from .base import Job


class Option(NamedTuple):
    """One value to choose from. `trials` are its runs on development data, by seed and task."""

    job: Job
    adapter: Job | None
    trials: list[Job]

    @property
    def jobs(self) -> list[Job]:
        return [*filter(None, [self.adapter]), *self.trials, self.job]


@dataclass(frozen=True, eq=False)
class Choice:
    """A planned run, and the options among which development data decides."""

    planned: PlannedRun
    options: list[Option]

    @property
    def verb(self) -> str:
        return self.planned.verb

    @property
    def jobs(self) -> list[Job]:
        return [job for option in self.options for job in option.jobs]

    @property
    def trials(self) -> list[Job]:
        return [trial for option in self.options for trial in option.trials]

    @property
    def key(self) -> str:
        """Nothing is stored under it. It names the choice to Slurm and to `status`."""
        return key_of([job.key for job in self.jobs])

    @property
    def gpus(self) -> int:
        return max(job.gpus for job in self.jobs)

    @property
    def needs_device(self) -> bool:
        return any(job.needs_device for job in self.jobs)

    def is_over(self, store: Store) -> bool:
        """Whether its winner is stored, or there can be none."""
        if option := self.chosen(store):
            return bool(option.job.stored(store))
        return all(any(_trial(job, store).diverged for job in o.trials) for o in self.options)

    def chosen(self, store: Store) -> Option | None:
        """Worked out afresh from the stored trials, so it cannot disagree with the report."""
        found = winner([[_trial(job, store) for job in option.trials] for option in self.options])
        return None if found is None else self.options[found]


def choices_among(runs: Sequence[PlannedRun], jobs: Sequence[Job]) -> Iterator[Choice]:
    """Those whose jobs are all at hand."""
    by_run, by_key = {job.planned: job for job in jobs}, {job.key: job for job in jobs}
    for run, search in searches(runs):
        tried = [[by_run.get(trial) for trial in trials] for trials in search]
        final = [by_run.get(option) for option in run.options]
        if all(final) and all(map(all, tried)):
            options = [
                Option(job, by_key.get(job.needs or ""), [*filter(None, trials)])
                for job, trials in zip(filter(None, final), tried, strict=True)
            ]
            yield Choice(run, options)


def _trial(job: Job[PlannedRun], store: Store) -> Trial:
    if not (key := job.stored(store)):
        return Trial(None, diverged=bool(job.needs and store.divergence(job.needs)))
    at = job.planned.conditions[0]
    reading = Reading.of(job.study, at, job.data.labels, job.data.gaps.get(DEVELOPMENT))

    def f1() -> float:
        traces = reading.evaluate(store.run_output(key), job.data.splits[DEVELOPMENT]).traces
        return choosing_f1(((trace.id, trace.counts) for trace in traces), job.data.also_tested)

    return Trial(job.memo.get(("f1", key, at), f1))
