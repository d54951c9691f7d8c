"""A study's contrasts, computed and adjusted by family.

statsmodels takes seconds to import, so only what writes a report imports this module.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from statsmodels.stats.multitest import multipletests

from ..corpora import SpanrefError
from .conditions import Contrast
from .findings import ContrastResult
from .runs import RunResult, by_condition
from .statistics import Comparison, compare_counts


def contrast_runs(
    runs: Sequence[RunResult], contrasts: Sequence[Contrast], **statistics: Any
) -> list[ContrastResult]:
    groups = by_condition(runs)
    results = [ContrastResult(c, _compare(groups[c.a], groups[c.b], statistics)) for c in contrasts]
    for family in {contrast.family for contrast in contrasts} - {None}:
        members = {n: r for n, r in enumerate(results) if r.contrast.family == family}
        tested = {n: r.p_value for n, r in members.items() if r.p_value is not None}
        # Unfinished tests count as p = 1. A smaller family would flatter the finished ones.
        pending = [1.0 for result in members.values() if result.comparison is None]
        for number, adjusted in zip(tested, holm([*tested.values(), *pending]), strict=False):
            results[number] = replace(results[number], p_holm=adjusted, provisional=bool(pending))
    return results


def holm(p_values: Sequence[float]) -> list[float]:
    return np.asarray(multipletests(p_values, method="holm")[1]).tolist() if p_values else []


def _compare(a: list[RunResult], b: list[RunResult], statistics: Any) -> Comparison | None:
    if not all(run.finished for run in a + b):
        return None
    if len({run.outcome.ids for run in a + b}) != 1:
        raise SpanrefError(f"{a[0].condition} and {b[0].condition} differ in their documents")
    same_seeds = [run.seeds for run in a] == [run.seeds for run in b]
    counts = ([run.outcome.counts for run in side] for side in (a, b))
    return compare_counts(*counts, same_seeds=same_seeds, **statistics)
