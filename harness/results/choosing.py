"""Choosing one of a folder's runs with `--only`."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ...corpora import SpanrefError
from ...corpora.errors import listing, prefixed
from ...experiments.design.axes import INAPPLICABLE, SEEDS
from ...experiments.design.conditions import axes_among
from ...experiments.design.only import check_wanted, wanted_values
from ..store.manifest import RunEntry


def axes_of(run: RunEntry) -> dict[str, str]:
    """Under its first grounder, and with any values that were chosen for it."""
    return {**run.settled_at, **{seed: str(getattr(run, seed)) for seed in SEEDS}}


def matching(
    runs: list[RunEntry], only: Mapping[str, Any], among: str, without: Collection[str] = ()
) -> list[RunEntry]:
    """`among` names the runs in an error. The axes in `without` cannot be chosen by."""
    for axis, values in wanted_values(only).items():
        with prefixed("--only"):
            check_wanted(
                {axis: values}, _axes(runs, without), partial(_values, runs), f"among {among}"
            )
        runs = [run for run in runs if {axes_of(run).get(axis), run.at.get(axis)} & {*values}]
    return runs if "split" in only else _without_trials(runs)


def the_one(runs: Sequence[RunEntry], folder: Path, without: Collection[str] = ()) -> RunEntry:
    """Runs that differ only in the axes in `without` count as one."""
    choices = [
        f"{axis} ({listing(_values(runs, axis))})"
        for axis in _axes(runs, without)
        if len({axes_of(run).get(axis) for run in runs}) > 1
    ]
    if choices:
        raise SpanrefError(
            f"{folder} has several runs. With --only, choose by {'; '.join(choices)}"
        )
    return runs[0]


def _without_trials(runs: list[RunEntry]) -> list[RunEntry]:
    """Where a winner is among the runs, it is meant, and not the search behind it."""
    tuned = {(run.at.study, name) for run in runs for name in run.chosen}
    return [r for r in runs if r.chosen or not any((r.at.study, f) in tuned for f in r.at.factors)]


def _axes(runs: Sequence[RunEntry], without: Collection[str]) -> list[str]:
    return [axis for axis in (*axes_among(run.at for run in runs), *SEEDS) if axis not in without]


def _values(runs: Sequence[RunEntry], axis: str) -> list[str]:
    places = (at for run in runs for at in (axes_of(run), run.at))
    return sorted({at.get(axis, INAPPLICABLE) for at in places} - {INAPPLICABLE, "None"})
