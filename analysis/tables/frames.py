"""results.csv and contrasts.csv."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ...corpora.parsing.sheets import FORMULA
from ...experiments.design.axes import INAPPLICABLE, SEEDS
from ...experiments.design.conditions import axes_among
from ..data.evidence import ContrastResult
from ..data.runs import RunResult
from .table import Table

_PLAIN_FIGURES = (
    *("f1_a", "f1_b", "difference", "ci_low", "ci_high", "verdict"),
    *("seeds_ci_low", "seeds_ci_high"),
)
_OVERALL_FIGURES = (
    *("runs_a", "runs_b", "overall_ci_low", "overall_ci_high", "overall_verdict"),
    "no_verdict_reason",
)
_OVERALL_TESTS = ("overall_p_value", "overall_p_holm", "no_p_value_reason")
_POWER = ("detectable", "detectable_with_more_documents", "detectable_with_more_runs")


@dataclass(frozen=True, eq=False)
class Results:
    """What `run` and `report` return: results.csv and contrasts.csv as tables, and their folder."""

    runs: pd.DataFrame
    contrasts: pd.DataFrame
    folder: Path
    _summary: tuple[Table, ...] = ()


def runs_frame(runs: Sequence[RunResult]) -> pd.DataFrame:
    lacking = dict.fromkeys(axes_among(run.condition for run in runs), INAPPLICABLE)
    return frame_of([lacking | run.row for run in runs]).astype(dict.fromkeys(SEEDS, "Int64"))


def contrasts_frame(results: Sequence[ContrastResult]) -> pd.DataFrame:
    axes = axes_among(side for result in results for side in result.contrast[:2])
    sides = [f"{axis}_{side}" for side in "ab" for axis in axes]
    rows = [
        [
            *result.contrast.a.on(axes),
            *result.contrast.b.on(axes),
            result.comparison is not None,
            *(getattr(result.comparison, figure, None) for figure in _PLAIN_FIGURES),
            result.contrast.family,
            result.p_value,
            result.p_holm,
            result.provisional,
            *(getattr(result.comparison, figure, None) for figure in _OVERALL_FIGURES),
            *(getattr(result, test) for test in _OVERALL_TESTS),
            *(getattr(result.comparison, figure, None) for figure in _POWER),
        ]
        for result in results
    ]
    columns = [*sides, "finished", *_PLAIN_FIGURES, "family", "p_value", "p_holm"]
    columns += ["p_holm_provisional", *_OVERALL_FIGURES, *_OVERALL_TESTS, *_POWER]
    frame = pd.DataFrame(rows, columns=pd.Index(columns))
    return frame.astype({"runs_a": "Int64", "runs_b": "Int64"})


def frame_of(rows: Sequence[dict[str, Any]]) -> pd.DataFrame:
    """Counts stay whole numbers in a column that has gaps."""
    frame = pd.DataFrame(rows)
    kinds = {name: {type(row.get(name)) for row in rows} for name in frame.columns}
    return frame.astype({name: "Int64" for name in kinds if kinds[name] == {int, type(None)}})


def as_csv(frame: pd.DataFrame) -> str:
    """A name that a spreadsheet would run as a formula gets a leading apostrophe."""
    formula = f"^({FORMULA})"
    text = frame.replace(formula, r"'\1", regex=True)
    text.columns = text.columns.astype(str).str.replace(formula, r"'\1", regex=True)
    return text.to_csv(index=False, lineterminator="\n")
