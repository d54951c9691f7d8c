"""Whether a study's contrasts also hold on the mentions that training never showed."""

from collections.abc import Sequence

import numpy as np

from ....experiments.design.conditions import TableSpec
from ...data.contrasts import compare_runs
from ...data.evidence import ContrastResult, Evidence
from ...data.gold import Mask
from ...data.runs import RunResult, by_condition
from ..registry import standard_table
from ..table import Cell, Table, number
from .differences import interval_cell, runs_cell, table_by_contrast

_NOTE = (
    "The difference in recall on the gold spans whose mention neither side's training documents "
    "have, with its overall interval. A system that marks more can gain here and lose precision. "
    "These are not tests, and no interval is adjusted."
)


@standard_table("unseen", "Differences on mentions unseen in training")
def unseen_table(evidence: Evidence, spec: TableSpec) -> Table:
    groups = by_condition(evidence.runs)
    # Only the interval is shown, so the test is cut short.
    statistics = evidence.statistics.model_dump() | {"randomisations": 1}

    def figures(result: ContrastResult) -> list[Cell] | None:
        pairs = [(groups.get(a, []), groups.get(b, [])) for a, b in result.contrast.pairs]
        if not (result.comparison and all(a and b for a, b in pairs)):
            return None
        unseen = {a[0].condition.task: _unseen_by_all(a + b) for a, b in pairs}
        if not all(own.any() for own in unseen.values()):
            return None
        found = compare_runs(pairs, lambda r: _counts(r, unseen[r.condition.task]), statistics)
        return [
            number(sum(int(own.sum()) for own in unseen.values()), "d"),
            number(found.difference, f"+.{spec.digits}f"),
            interval_cell(found.overall_ci_low, found.overall_ci_high, spec.digits),
            runs_cell(result),
        ]

    header = ["unseen gold", "Δ recall", "95% interval", "runs"]
    return table_by_contrast(evidence.contrasts, spec, header, figures, _NOTE)


def _unseen_by_all(runs: Sequence[RunResult]) -> Mask:
    seen = [run.seen for run in runs if run.seen is not None]
    return ~np.any(seen, axis=0) if len(seen) == len(runs) else np.array([], dtype=bool)


def _counts(run: RunResult, chosen: Mask) -> np.ndarray:
    """With each miss as both a false positive and a false negative, F1 equals recall."""
    assert run.gold
    found, missed = (run.gold.by_document(chosen & hit) for hit in (run.hits, ~run.hits))
    return np.stack([found, missed, missed], axis=1)
