"""A study's runs, gathered into conditions and contrasted."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ..corpora import SpanrefError
from ..scorers import Evaluation
from .conditions import AXES, Condition, Contrast
from .statistics import Comparison, compare_counts, holm


@dataclass(frozen=True)
class RunResult:
    """One run read with one grounder. `ceiling` is the recall of a perfect model."""

    condition: Condition
    seed: int | None
    example_seed: int | None
    protocol: str
    evaluation: Evaluation
    ceiling: float
    provenance: dict[str, Any]

    @cached_property
    def row(self) -> dict[str, Any]:
        figures = self.evaluation.as_dict()
        routes = figures.pop("routes")
        figures["rejected"] = sum(figures.pop("rejections").values())
        return {
            **self.condition._asdict(),
            "seed": self.seed,
            "example_seed": self.example_seed,
            "protocol": self.protocol,
            **{name: figures.pop(name) for name in ("f1", "precision", "recall", "tp", "fp", "fn")},
            "ceiling": self.ceiling,
            **figures,
            **routes,
            **self.provenance,
        }


@dataclass(frozen=True)
class ContrastResult:
    contrast: Contrast
    comparison: Comparison
    p_holm: float | None = None

    @property
    def p_value(self) -> float | None:
        """A contrast outside every family gets its interval only."""
        return None if self.contrast.family is None else self.comparison.p_value


@dataclass(frozen=True, eq=False)
class Results:
    """What `run` and `report` return: results.csv and contrasts.csv as tables, and their folder."""

    runs: pd.DataFrame
    contrasts: pd.DataFrame
    folder: Path


def runs_frame(runs: Sequence[RunResult]) -> pd.DataFrame:
    return pd.DataFrame([run.row for run in runs]).astype(
        {"seed": "Int64", "example_seed": "Int64"}
    )


def contrasts_frame(results: Sequence[ContrastResult]) -> pd.DataFrame:
    figures = ("f1_a", "f1_b", "difference", "ci_low", "ci_high", "verdict")
    sides = [f"{axis}_{side}" for side in "ab" for axis in AXES]
    rows = [
        [
            *result.contrast.a,
            *result.contrast.b,
            *(getattr(result.comparison, figure) for figure in figures),
            result.contrast.family,
            result.p_value,
            result.p_holm,
        ]
        for result in results
    ]
    return pd.DataFrame(rows, columns=pd.Index([*sides, *figures, "family", "p_value", "p_holm"]))


def as_csv(frame: pd.DataFrame) -> str:
    """A name that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = frame.replace(r"^([=+@\t\r-])", r"'\1", regex=True)
    return text.to_csv(index=False, lineterminator="\n")


def by_condition(runs: Sequence[RunResult]) -> dict[Condition, list[RunResult]]:
    """Runs are in seed order, so that a test pairs the same ones however seeds were listed."""
    groups: dict[Condition, list[RunResult]] = defaultdict(list)
    for run in runs:
        groups[run.condition].append(run)
    return {
        condition: sorted(own, key=lambda run: (run.seed or 0, run.example_seed or 0))
        for condition, own in groups.items()
    }


def contrast_runs(
    runs: Sequence[RunResult], contrasts: Sequence[Contrast], **statistics: Any
) -> list[ContrastResult]:
    groups = by_condition(runs)
    results = []
    for contrast in contrasts:
        a, b = groups[contrast.a], groups[contrast.b]
        if len({tuple(trace.id for trace in run.evaluation.traces) for run in a + b}) != 1:
            raise SpanrefError(f"{contrast.a} and {contrast.b} were not run on the same documents")
        counts = ([[t.counts for t in run.evaluation.traces] for run in side] for side in (a, b))
        results.append(ContrastResult(contrast, compare_counts(*counts, **statistics)))
    for family in {contrast.family for contrast in contrasts}:
        tested = {
            number: result.p_value
            for number, result in enumerate(results)
            if result.contrast.family == family and result.p_value is not None
        }
        for number, adjusted in zip(tested, holm(list(tested.values())), strict=True):
            results[number] = replace(results[number], p_holm=adjusted)
    return results
