"""Choosing one of a folder's runs with `--only`."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...analysis.axes import INAPPLICABLE, SEEDS
from ...corpora import SpanrefError
from ...corpora.errors import listing, unknown
from ..store.manifest import RunEntry


def axes_of(run: RunEntry, without: Collection[str] = ()) -> dict[str, str]:
    """Under its first grounder."""
    axes = {**run.at, **{seed: getattr(run, seed) for seed in SEEDS}}
    return {axis: str(value) for axis, value in axes.items() if axis not in without}


def matching(
    runs: list[RunEntry], only: Mapping[str, Any], among: str, without: Collection[str] = ()
) -> list[RunEntry]:
    """`among` names the runs in an error. The axes in `without` cannot be chosen by."""
    for axis, value in only.items():
        if axis not in (axes := axes_of(runs[0], without)):
            raise SpanrefError(f"--only: {unknown('axis', axis, axes)}")
        if not (kept := [run for run in runs if axes_of(run)[axis] == str(value)]):
            raise SpanrefError(unknown(f"{axis} among {among}", str(value), _values(runs, axis)))
        runs = kept
    return runs


def the_one(runs: Sequence[RunEntry], folder: Path, without: Collection[str] = ()) -> RunEntry:
    """Runs that differ only in the axes in `without` count as one."""
    choices = [
        f"{axis} ({listing(_values(runs, axis))})"
        for axis in axes_of(runs[0], without)
        if len({axes_of(run)[axis] for run in runs}) > 1
    ]
    if choices:
        raise SpanrefError(
            f"{folder} has several runs. With --only, choose by {'; '.join(choices)}"
        )
    return runs[0]


def _values(runs: Sequence[RunEntry], axis: str) -> list[str]:
    return sorted({axes_of(run)[axis] for run in runs} - {INAPPLICABLE, "None"})
