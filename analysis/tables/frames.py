"""results.csv and contrasts.csv."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ...experiments.design.axes import INAPPLICABLE, SEEDS
from ...experiments.design.conditions import axes_among
from ...scorers.fates import STAGES
from ..data.evidence import ContrastResult
from ..data.runs import RunResult
from .export import as_csv
from .table import Table

_COLUMNS = """
    finished f1_a f1_b difference ci_low ci_high verdict seeds_ci_low seeds_ci_high family p_value
    p_holm p_holm_provisional runs_a runs_b overall_ci_low overall_ci_high overall_verdict
    no_verdict_reason overall_p_value overall_p_holm no_p_value_reason detectable
    detectable_with_more_documents detectable_with_more_runs conclusion
"""
# Only a contrast in a family has these.
_TESTS = ("p_value", "p_holm", "overall_p_value", "overall_p_holm", "no_p_value_reason")


@dataclass(frozen=True, eq=False)
class Results:
    """What `run` and `report` return: results.csv and contrasts.csv as tables, and their folder."""

    runs: pd.DataFrame
    contrasts: pd.DataFrame
    folder: Path
    _summary: tuple[Table, ...] = ()


def runs_frame(runs: Sequence[RunResult]) -> pd.DataFrame:
    lacking = dict.fromkeys(axes_among(run.condition for run in runs), INAPPLICABLE)
    rows = [lacking | run.row for run in runs]
    frame = pd.DataFrame(rows)
    # Counts stay whole numbers in a column that has gaps.
    counts = [n for n in frame.columns if {type(row.get(n)) for row in rows} == {int, type(None)}]
    return frame.astype(dict.fromkeys([*counts, *SEEDS], "Int64"))


def contrasts_frame(results: Sequence[ContrastResult]) -> pd.DataFrame:
    axes = axes_among(side for result in results for side in result.contrast[:2])
    sides = [f"{axis}_{side}" for side in "ab" for axis in axes]

    def row(result: ContrastResult) -> dict[str, Any]:
        a, b, family, tasks = result.contrast
        return {
            **dict(zip(sides, (*a.on(axes), *b.on(axes)), strict=True)),
            **(vars(result.comparison) if result.comparison else {}),
            **{test: getattr(result, test) for test in _TESTS},
            "finished": result.comparison is not None,
            "family": family,
            "protocol": result.protocol,
            "pooled_tasks": len(tasks) or None,
            "sign_holds_on": result.sign_holds_on if result.by_task else None,
            "p_holm_provisional": result.provisional,
            **{f"from_{stage}": share for stage, share in result.by_stage.items()},
        }

    columns = [*sides, *_COLUMNS.split(), *(f"from_{stage}" for stage in STAGES)]
    columns += ["protocol", "pooled_tasks", "sign_holds_on"]
    frame = pd.DataFrame([*map(row, results)], columns=pd.Index(columns))
    return frame.astype(
        dict.fromkeys(("runs_a", "runs_b", "pooled_tasks", "sign_holds_on"), "Int64")
    )


def frame_csv(frame: pd.DataFrame) -> str:
    cells = frame.astype(object).where(frame.notna(), None)
    return as_csv([frame.columns, *cells.itertuples(index=False)])
