"""results.csv and contrasts.csv."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..corpora.sheets import FORMULA
from .axes import AXES, SEEDS
from .findings import ContrastResult
from .runs import RunResult
from .table import Table


@dataclass(frozen=True, eq=False)
class Results:
    """What `run` and `report` return: results.csv and contrasts.csv as tables, and their folder."""

    runs: pd.DataFrame
    contrasts: pd.DataFrame
    folder: Path
    _summary: tuple[Table, ...] = ()


def runs_frame(runs: Sequence[RunResult]) -> pd.DataFrame:
    return frame_of([run.row for run in runs]).astype(dict.fromkeys(SEEDS, "Int64"))


def contrasts_frame(results: Sequence[ContrastResult]) -> pd.DataFrame:
    figures = ("f1_a", "f1_b", "difference", "ci_low", "ci_high", "verdict")
    figures += ("seeds_ci_low", "seeds_ci_high")
    sides = [f"{axis}_{side}" for side in "ab" for axis in AXES]
    rows = [
        [
            *result.contrast.a.values(),
            *result.contrast.b.values(),
            result.comparison is not None,
            *(getattr(result.comparison, figure, None) for figure in figures),
            result.contrast.family,
            result.p_value,
            result.p_holm,
            result.provisional,
        ]
        for result in results
    ]
    tests = ["family", "p_value", "p_holm", "p_holm_provisional"]
    return pd.DataFrame(rows, columns=pd.Index([*sides, "finished", *figures, *tests]))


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
