"""The jobs of a search that halves, of which only the first round's are known at the start."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from ...corpora import SpanrefError
from ...experiments.design.factors import as_settings
from ...experiments.design.grouping import grouped
from ...experiments.planning.grid import Grid
from ..store.heats import Entrant, Heat
from ..store.store import Store
from .adapter import AdapterJob
from .base import Job
from .deferred import Deferred


@dataclass(frozen=True, eq=False)
class Halving:
    """A heat with its jobs: the `adapters` by key, and their `trials` on development data."""

    heat: Heat
    adapters: Mapping[str, AdapterJob]
    trials: list[Job]

    @property
    def stops(self) -> list[AdapterJob]:
        return [stop for adapter in self.adapters.values() for stop in adapter.earlier]

    def legs(self, number: int, seed: int) -> dict[str, AdapterJob]:
        """By adapter, the job that trains it for that round or, after the last, to its end."""
        entrants = (self.adapters[cell[seed].adapter] for cell in self.heat.cells)
        return {adapter.key: (*adapter.earlier, adapter)[number] for adapter in entrants}

    def deferred(self) -> Iterator[Deferred]:
        """A place for each survivor of each round, and then the trials of the last."""
        heat = self.heat
        awaited = [entrant.stops[0] for cell in heat.cells for entrant in cell]
        for number, own in enumerate(heat.rounds, 1):
            places = product(range(min(own.keep, len(heat.cells))), range(len(heat.cells[0])))
            survivors = [_Survivor(self, number, place, seed, awaited) for place, seed in places]
            yield from survivors
            awaited = [survivor.key for survivor in survivors]
        yield Finals(self, awaited)


@dataclass(frozen=True, eq=False)
class _Survivor(Deferred):
    """The further training, under one seed, of the cell that has this `place` among survivors."""

    halving: Halving
    round: int
    place: int
    seed: int
    before: list[str]

    @property
    def jobs(self) -> list[Job]:
        return [*self.halving.legs(self.round, self.seed).values()]

    @property
    def identity(self) -> object:
        return self.halving.heat.model_dump(exclude={"study"}), self.round, self.place, self.seed

    @property
    def id(self) -> str:
        setting = self.jobs[0].id.partition("@")[0]
        return f"{setting}/round-{self.round}/survivor-{self.place + 1}@{self.key[:8]}"

    @property
    def awaits(self) -> list[str]:
        return self.before

    def due(self, store: Store) -> list[Job] | None:
        if len(fields := self.halving.heat.fields(store)) <= self.round:
            return None
        keys = [cell[self.seed].adapter for cell in fields[self.round][self.place :][:1]]
        legs = self.halving.legs(self.round, self.seed)
        return [legs[key] for key in keys if not store.divergence(key) and self._lacks(key, store)]

    def _lacks(self, adapter: str, store: Store) -> bool:
        """Weights that were deleted once their trials were stored are not trained again."""
        trials = (trial for trial in self.halving.trials if trial.needs == adapter)
        return self.round < len(self.halving.heat.rounds) or not all(
            t.stored(store) for t in trials
        )


@dataclass(frozen=True, eq=False)
class Finals(Deferred):
    """The trials of the cells that passed every round."""

    halving: Halving
    before: list[str]

    @property
    def jobs(self) -> list[Job]:
        return self.halving.trials

    @property
    def identity(self) -> object:
        return self.halving.heat.model_dump(exclude={"study"}), super().identity

    @property
    def id(self) -> str:
        return f"{self.jobs[0].id.partition('@')[0]}/survivors@{self.key[:8]}"

    @property
    def awaits(self) -> list[str]:
        return self.before

    def due(self, store: Store) -> list[Job] | None:
        if "undecided" in (standings := self.halving.heat.standings(store)).values():
            return None
        left = {key for key, own in standings.items() if own == "through"}
        left -= {key for key in left if store.divergence(key)}
        return [trial for trial in self.jobs if trial.needs in left]


def halvings_in(grid: Grid, jobs: Sequence[Job]) -> Iterator[Halving]:
    """One for each search whose jobs are all at hand."""
    by_planned, tuned = (
        {job.planned: job for job in jobs},
        [f.name for f in grid.factors if f.tuned],
    )
    by_key = {job.key: job for job in jobs if job.study.name == grid.name}
    # Runs that read the same adapters in other ways, or on other tasks, share their heat.
    searches = (
        ((run.adapter.setting, _fixed(run.adapter.factors, tuned)), run)
        for run in grid.runs
        if run.adapter and run.adapter.stops
    )
    for runs in grouped(searches).values():
        if len(found := [by_planned[run] for run in runs if run in by_planned]) == len(runs):
            adapters = [by_key[job.needs] for job in found if job.needs]
            yield _halving(grid, [own for own in adapters if isinstance(own, AdapterJob)], found)


def _fixed(factors: Mapping[str, str], tuned: Sequence[str]) -> tuple[tuple[str, str], ...]:
    return tuple((name, value) for name, value in factors.items() if name not in tuned)


def _halving(grid: Grid, adapters: Sequence[AdapterJob], trials: list[Job]) -> Halving:
    by_key = {adapter.key: adapter for adapter in adapters}
    for adapter in by_key.values():
        if adapter.judged_targets != adapters[0].judged_targets:
            ours, theirs = (as_settings(own.planned.factors) for own in (adapters[0], adapter))
            raise SpanrefError(
                f"search.halving compares development losses, and {ours} has other targets than "
                f"{theirs}. Take that factor out of `select`, or search without halving."
            )
    cells = [
        [Entrant(adapter=own.key, stops=[stop.key for stop in own.earlier]) for own in seeds]
        for seeds in grouped((own.planned.variant, own) for own in by_key.values()).values()
    ]
    return Halving(
        Heat(study=grid.name, rounds=grid.study.search.halving, cells=cells), by_key, trials
    )
