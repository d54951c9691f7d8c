"""Scores and differences on the spans that have gaps."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ....experiments.design.conditions import TableSpec
from ...data.contrasts import compare_runs
from ...data.evidence import ContrastResult, Evidence
from ...data.runs import RunResult, by_condition, samples_each
from ...inference.statistics import compare_counts
from ..measures import measured
from ..pivot import table_by_condition
from ..registry import standard_table
from ..table import Cell, Table, number
from .differences import interval_cell, runs_cell, table_by_contrast

_NOTE = "Only the gold and the predicted spans that have a gap count as those with gaps."


@standard_table("gaps", "Spans with gaps")
def gaps_table(evidence: Evidence, spec: TableSpec) -> Table:
    def interval(runs: Sequence[RunResult], counts: Sequence[np.ndarray]) -> Cell:
        """That of its difference from a system that finds nothing."""
        samples, nothing = (samples_each(runs), 1), np.zeros_like(counts[:1])
        found = compare_counts(counts, nothing, samples=samples, **_for_intervals(evidence))
        low, high = max(found.overall_ci_low, 0), found.overall_ci_high
        return interval_cell(low, high, spec.digits, sign="")

    def rows(done: Sequence[RunResult]) -> Iterator[list[Cell]]:
        yield [
            number(done[0].row["gold_with_gaps"] or 0, "d"),
            measured("f1", done, spec.digits),
            interval(done, [run.outcome.counts for run in done]),
            *(
                measured(f"{own}_with_gaps", done, spec.digits)
                for own in ("precision", "recall", "f1")
            ),
            interval(done, [*map(_counts, done)]),
        ]

    header = ["gold with gaps", "F1, all", "interval, all", "P, with gaps", "R, with gaps"]
    header += ["F1, with gaps", "interval, with gaps"]
    note = f"{_NOTE} Intervals are 95%, over documents and runs."
    return table_by_condition(_on_corpora_with_gaps(evidence), spec, header, rows, note)


@standard_table("gap-differences", "Differences in F1 on spans with gaps")
def gap_differences_table(evidence: Evidence, spec: TableSpec) -> Table:
    groups = by_condition(_on_corpora_with_gaps(evidence))

    def figures(result: ContrastResult) -> list[Cell] | None:
        pairs = [(groups.get(a, []), groups.get(b, [])) for a, b in result.contrast.pairs]
        if not (result.comparison and all(a and b for a, b in pairs)):
            return None
        found = compare_runs(pairs, _counts, _for_intervals(evidence))
        return [
            number(found.difference, f"+.{spec.digits}f"),
            interval_cell(found.overall_ci_low, found.overall_ci_high, spec.digits),
            runs_cell(result),
        ]

    note = f"{_NOTE} These are not tests, and no interval is adjusted."
    header = ["ΔF1", "95% interval", "runs"]
    return table_by_contrast(evidence.contrasts, spec, header, figures, note)


def _on_corpora_with_gaps(evidence: Evidence) -> list[RunResult]:
    corpora = {run.condition.corpus for run in evidence.runs if run.row["gold_with_gaps"]}
    return [run for run in evidence.runs if run.condition.corpus in corpora]


def _for_intervals(evidence: Evidence) -> dict[str, Any]:
    return evidence.statistics.model_dump() | {"randomisations": 1}


def _counts(run: RunResult) -> np.ndarray:
    return run.outcome.with_gaps
