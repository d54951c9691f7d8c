"""A run whose settings are chosen on development data. Only the winner's job is ever done."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...experiments.design.factors import DEVELOPMENT
from ...experiments.design.grouping import grouped
from ...experiments.design.tuning import Trial, choosing_f1, searches, winner
from ...experiments.planning.runs import PlannedRun
from ..store.heats import standings_in
from ..store.reading import Reading
from ..store.store import Store
from .base import Job, jobs_to_do
from .deferred import Deferred
from .halving import Halving


class Option(NamedTuple):
    """One value to choose from. `trials` are its runs on development data, by seed and task."""

    job: Job
    adapter: Job | None
    trials: list[Job]

    @property
    def jobs(self) -> list[Job]:
        return [*filter(None, [self.adapter]), *self.trials, self.job]


@dataclass(frozen=True, eq=False)
class Choice(Deferred):
    """A planned run, and the options among which development data decides."""

    planned: PlannedRun
    options: list[Option]
    halvings: list[Halving]

    @property
    def id(self) -> str:
        return self.planned.id

    @property
    def jobs(self) -> list[Job]:
        return [job for option in self.options for job in option.jobs]

    @property
    def identity(self) -> object:
        keys = [job.key for job in self.jobs]
        return [*keys, *(dict(own) for halving in self.halvings[:1] for own in halving.heat.rounds)]

    @property
    def search(self) -> list[str]:
        """The keys of all that decides it."""
        trials = [trial.key for option in self.options for trial in option.trials]
        return [*trials, *([*halving.deferred()][-1].key for halving in self.halvings)]

    @property
    def awaits(self) -> list[str]:
        return [*self.search, WinnersAdapter([self]).key]

    @property
    def trains_its_winner(self) -> bool:
        """Whether its seed has no say in the search."""
        job, _, trials = self.options[0]
        return bool(job.needs) and job.needs not in {trial.needs for trial in trials}

    def due(self, store: Store) -> list[Job] | None:
        tried = self._tried(store)
        if (found := winner(tried)) is not None:
            job, adapter, _ = self.options[found]
            return jobs_to_do([*filter(None, [adapter]), job], store)
        return [] if all(any(trial.is_out for trial in own) for own in tried) else None

    def chosen(self, store: Store) -> Option | None:
        """Worked out afresh from the stored trials, so it cannot disagree with the report."""
        found = winner(self._tried(store))
        return None if found is None else self.options[found]

    def _tried(self, store: Store) -> list[list[Trial]]:
        standings = standings_in((halving.heat for halving in self.halvings), store)

        def trial(job: Job) -> Trial:
            standing = standings.get((job.study.name, job.needs), "through")
            return (
                _trial(job, store) if standing == "through" else Trial(None, standing == "stopped")
            )

        return [[*map(trial, option.trials)] for option in self.options]


@dataclass(frozen=True, eq=False)
class WinnersAdapter(Deferred):
    """The training of a winner under a further seed, for the `choices` that all run it."""

    choices: list[Choice]

    @property
    def jobs(self) -> list[Job]:
        return [option.adapter for option in self.choices[0].options if option.adapter]

    @property
    def identity(self) -> object:
        return super().identity, self.choices[0].search

    @property
    def id(self) -> str:
        return f"{self.jobs[0].id.partition('@')[0]}/winner@{self.key[:8]}"

    @property
    def awaits(self) -> list[str]:
        return self.choices[0].search

    def due(self, store: Store) -> list[Job] | None:
        if None in (each := [choice.due(store) for choice in self.choices]):
            return None
        return [*{job for due in each for job in due or () if job.kind == "adapters"}]


def winners_adapters(choices: Sequence[Choice]) -> list[WinnersAdapter]:
    alike = grouped((WinnersAdapter([c]).key, c) for c in choices if c.trains_its_winner)
    return [*map(WinnersAdapter, alike.values())]


def choices_among(
    runs: Sequence[PlannedRun], jobs: Sequence[Job], halvings: Sequence[Halving]
) -> Iterator[Choice]:
    """Those whose jobs are all at hand."""
    by_run, by_key = {job.planned: job for job in jobs}, {job.key: job for job in jobs}
    halving_of = {trial: halving for halving in halvings for trial in halving.trials}
    for run, search in searches(runs):
        tried = [[by_run.get(trial) for trial in trials] for trials in search]
        final = [by_run.get(option) for option in run.options]
        if all(final) and all(map(all, tried)):
            options = [
                Option(job, by_key.get(job.needs or ""), [*filter(None, trials)])
                for job, trials in zip(filter(None, final), tried, strict=True)
            ]
            halved = (halving_of.get(trial) for option in options for trial in option.trials)
            yield Choice(run, options, [*dict.fromkeys(filter(None, halved))])


def _trial(job: Job[PlannedRun], store: Store) -> Trial:
    if not (key := job.stored(store)):
        return Trial(None, is_out=bool(job.needs and store.divergence(job.needs)))
    at = job.planned.conditions[0]
    reading = Reading.of(job.study, at, job.data.labels, job.data.gaps.get(DEVELOPMENT))

    def f1() -> float:
        traces = reading.evaluate(store.run_output(key), job.data.splits[DEVELOPMENT]).traces
        return choosing_f1(((trace.id, trace.counts) for trace in traces), job.data.also_tested)

    return Trial(job.memo.get(("f1", key, at), f1))
