"""Which of the values tried on development data wins. Jobs and the report both ask here."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple, Protocol, TypeVar

from ...scorers.counts import Counts, total
from .conditions import Condition
from .factors import DEVELOPMENT
from .grouping import grouped
from .sources import pinned


class Trial(NamedTuple):
    """One seed's run on development data. It has no `f1` until it is finished.

    It `is_out` if its training diverged, or was stopped by halving.
    """

    f1: float | None
    is_out: bool = False


def choosing_f1(counts: Iterable[tuple[str, Sequence[int]]], also_tested: Collection[str]) -> float:
    """From each development document's TP, FP and FN. One that is a test text has no say."""
    left_out = set(also_tested)
    return total(Counts(*own) for name, own in counts if name not in left_out).f1


class Choosing(Protocol):
    """A run, planned or stored, that may stand for the best of its `options`."""

    @property
    def at(self) -> Condition: ...

    @property
    def options(self) -> Sequence["Choosing"]: ...

    @property
    def source_tasks(self) -> Sequence[str]: ...


R = TypeVar("R", bound=Choosing)


def is_trial(at: Condition, source_tasks: Sequence[str]) -> bool:
    """Whether it can have a say in a choice. A task that a run did not learn from has none."""
    return at.split == DEVELOPMENT and at.task in (source_tasks or [at.task])


def trial_places(run: Choosing) -> list[Condition]:
    """Where its settings are tried: on the development set of each task that it learns from."""
    at = run.at.replace(split=DEVELOPMENT, trained_on=pinned(run.at))
    return [at.replace(task=task) for task in run.source_tasks or [at.task]]


def searches(runs: Sequence[R]) -> Iterator[tuple[R, list[list[R]]]]:
    """Each run that has options, and for each option its runs on development data."""
    at_place = grouped((run.at, run) for run in runs)
    for run in runs:
        if run.options:
            places = map(trial_places, run.options)
            yield run, [[trial for at in own for trial in at_place[at]] for own in places]


def winner(options: Sequence[Sequence[Trial]]) -> int | None:
    """The option with the best mean F1, and the first of any that tie.

    One that is out under any seed cannot win. There is none while another trial is missing.
    """
    means = {}
    for number, trials in enumerate(options):
        if not any(trial.is_out for trial in trials):
            scores = [trial.f1 for trial in trials if trial.f1 is not None]
            if len(scores) < len(trials):
                return None
            means[number] = fmean(scores)
    return max(means, key=means.__getitem__, default=None)
