"""The search on development data behind each selected value."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from statistics import fmean
from typing import NamedTuple

from ....corpora.errors import listing
from ....experiments.design.conditions import Condition, TableSpec, label, varying
from ....experiments.design.factors import Factor, as_number
from ....experiments.design.grouping import grouped
from ....experiments.design.tuning import Trial, is_trial, winner
from ...data.evidence import Evidence
from ...data.runs import RunResult, Runs
from ...data.stops import Stop
from ...wording import counted
from ..measures import marked, mean_and_spread, means_by_seed, measured
from ..registry import standard_table
from ..table import Cell, Table, names, number
from .cells import mean_f1, placed_table, swept_cells, without


class Doubt(NamedTuple):
    cause: str
    advice: str = ""


@dataclass(frozen=True)
class Search:
    """One choice of values. `tried` are the cells that differ only in the tuned `factors`."""

    factors: list[Factor]
    tried: dict[Condition, Runs]

    @property
    def place(self) -> dict[str, str]:
        return dict(without(next(iter(self.tried)), *(factor.name for factor in self.factors)))

    @cached_property
    def trials(self) -> dict[Condition, list[Trial]]:
        def trial(run: RunResult) -> Trial:
            f1 = run.outcome.choosing_f1(run.also_tested) if run.finished else None
            return Trial(f1, run.diverged or run.stopped)

        return {at: [*map(trial, runs)] for at, runs in self.tried.items()}

    @property
    def also_tested(self) -> int:
        runs = (run for runs in self.tried.values() for run in runs)
        return sum({run.condition.task: len(run.also_tested) for run in runs}.values())

    @property
    def winner(self) -> Condition | None:
        number = winner([*self.trials.values()])
        return None if number is None else list(self.tried)[number]

    def scores(self, at: Condition) -> list[float]:
        return [trial.f1 for trial in self.trials[at] if trial.f1 is not None]

    @property
    def rounds(self) -> Sequence[Stop]:
        """Those of halving, as far as it has come."""
        return max((run.stops for runs in self.tried.values() for run in runs), key=len)

    def loss(self, at: Condition, after: float) -> float | None:
        """At the stop after that share, over its seeds."""
        found = [stop.loss for run in self.tried[at] for stop in run.stops if stop.after == after]
        return fmean(loss or 0 for loss in found) if found and None not in found else None

    def doubts(self) -> Iterator[Doubt]:
        if (best := self.winner) is None:
            return
        for factor in self.factors:
            numbers = [n for value in factor.values if (n := as_number(value)) is not None]
            value = as_number(best[factor.name])
            # Nothing lies below zero.
            if len(numbers) > 1 and value and value in (min(numbers), max(numbers)):
                end = "lowest" if value == min(numbers) else "highest"
                cause = f"{factor.name} {best[factor.name]} is the {end} value tried"
                yield Doubt(
                    cause, _to_extend(factor, factor.below if end == "lowest" else factor.above)
                )
        whole = [at for at, runs in self.tried.items() if mean_f1(runs) is not None]
        if [fmean(self.scores(at)) for at in whole].count(fmean(self.scores(best))) > 1:
            yield Doubt("it tied with another value, and was listed first")


def _to_extend(factor: Factor, beyond: str | None) -> str:
    if beyond is None:
        return "A value beyond it may be better."
    values = shlex.quote(f"{factor.name}={','.join([*factor.values, beyond])}")
    return f"To try {beyond} too, give `spanref run` the option `--sweep {values}`."


def searches(evidence: Evidence) -> list[Search]:
    found = []
    for at, runs in swept_cells(evidence).items():
        tuned = tuple(
            f for f in evidence.factors if f.tuned and f.study == at.study and f.name in at
        )
        if tuned and is_trial(at, tasks := runs[0].source_tasks):
            # One choice rests on all the tasks that are trained on.
            place = at.replace(task=" + ".join(tasks) or at.task)
            search = tuned, without(place, *(factor.name for factor in tuned))
            found += [(search, (place, run)) for run in runs]
    return [Search(list(tuned), grouped(tried)) for (tuned, _), tried in grouped(found).items()]


@standard_table("selection", "The search on development data")
def selection_table(evidence: Evidence, spec: TableSpec) -> Table:
    """It needs every trial to know the winner, so it leaves out a search that `where` has cut."""
    rows, found = [], [*filter(_is_whole, searches(evidence))]
    shares = sorted({stop.after for search in found for stop in search.rounds})
    for search in found:
        best = search.winner
        for at, runs in search.tried.items():
            values = ", ".join(f"{factor.name} {at[factor.name]}" for factor in search.factors)
            doubts = (doubt.cause for doubt in search.doubts())
            outcome = "; ".join(["selected", *doubts]) if at == best else ""
            if best is None and any(run.is_missing for run in runs):
                outcome = "the choice waits for it"
            score = measured("f1", runs, spec.digits)
            if search.also_tested and (scores := search.scores(at)):
                done = [run for run in runs if run.finished]
                means = means_by_seed(done, scores) or [fmean(scores)]
                score = marked(mean_and_spread(means, spec.digits), runs)
            losses = [number(search.loss(at, after), ".4f") for after in shares]
            rows.append((search.place, [*names([values]), *losses, score, Cell(outcome)]))
    note = (
        "The value with the best mean F1 over seeds, under the format's first grounder, goes on to "
        "the other splits. One that diverged under any seed is out. A winner's F1 here is "
        "flattered by the choice, so quote its test score."
    )
    if shares:
        note += " At each share of their steps, the values with the lowest loss went on."
    note = " ".join([note, *left_out_of_choices(found)])
    header = ["tried", *(f"loss at {100 * after:g}%" for after in shares), "development F1"]
    return placed_table(spec.title, rows, [*header, "outcome"], 1, note)


def left_out_of_choices(found: Sequence[Search]) -> Iterator[str]:
    for task, count in {search.place["task"]: search.also_tested for search in found}.items():
        if count:
            texts = counted(count, "development text")
            yield f"The choice on {task} leaves out {texts} that a test set has too."


def _is_whole(search: Search) -> bool:
    runs = next(iter(search.tried.values()))
    has_its_tasks = {*runs[0].source_tasks} <= {run.condition.task for run in runs}
    return has_its_tasks and len(search.tried) == prod(len(f.values) for f in search.factors)


def selection_warnings(found: Sequence[Search]) -> list[str]:
    """One for each kind of doubt, with the searches that it concerns."""
    shown = varying([search.place for search in found])
    doubts = grouped((doubt, search) for search in found for doubt in search.doubts())
    warnings = []
    for doubt, concerned in doubts.items():
        places = listing((label(s.place, shown or ["format", "system"]) for s in concerned), 4)
        warnings.append(
            f"The winner is in doubt for {places}: {doubt.cause}. {doubt.advice}".strip()
        )
    return warnings
