"""Choosing one of a folder's runs with `--only`."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...corpora import SpanrefError
from ...corpora.errors import listing, unknown
from ...experiments.design.axes import INAPPLICABLE, SEEDS
from ...experiments.design.conditions import axes_among
from ...experiments.design.factors import factor_name, factor_value, is_factor
from ..store.manifest import RunEntry


def axes_of(run: RunEntry) -> dict[str, str]:
    """Under its first grounder, and with any values that were chosen for it."""
    return {**run.settled_at, **{seed: str(getattr(run, seed)) for seed in SEEDS}}


def matching(
    runs: list[RunEntry], only: Mapping[str, Any], among: str, without: Collection[str] = ()
) -> list[RunEntry]:
    """`among` names the runs in an error. The axes in `without` cannot be chosen by."""
    axes = _axes(runs, without)
    for key, written in only.items():
        if (axis := factor_name(key)) not in axes:
            raise SpanrefError(f"--only: {unknown('axis', key, axes)}")
        value = factor_value(written) if is_factor(axis) else str(written)
        if not (
            kept := [run for run in runs if value in (axes_of(run).get(axis), run.at.get(axis))]
        ):
            raise SpanrefError(unknown(f"{axis} among {among}", value, _values(runs, axis)))
        runs = kept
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
    return sorted({axes_of(run).get(axis, INAPPLICABLE) for run in runs} - {INAPPLICABLE, "None"})
