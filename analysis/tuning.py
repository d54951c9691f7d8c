"""Which of the values tried on development data wins. Jobs and the report both ask here."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple


class Trial(NamedTuple):
    """One seed's run on development data. It has no `f1` until it is finished."""

    f1: float | None
    diverged: bool = False


def winner(options: Sequence[Sequence[Trial]]) -> int | None:
    """The option with the best mean F1, and the first of any that tie.

    One that diverged under any seed is out. There is none while another trial is missing.
    """
    means = {}
    for number, trials in enumerate(options):
        if not any(trial.diverged for trial in trials):
            scores = [trial.f1 for trial in trials if trial.f1 is not None]
            if len(scores) < len(trials):
                return None
            means[number] = fmean(scores)
    return max(means, key=means.__getitem__, default=None)
