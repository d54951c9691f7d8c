"""A study's contrasts, computed and adjusted by family."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from ...corpora import SpanrefError
from ...experiments.design.axes import Seeds
from ...experiments.design.conditions import Condition, Contrast
from ...scorers.fates import Stage
from ..inference.comparison import Comparison
from ..inference.statistics import compare_over_tasks, holm
from .evidence import ContrastResult
from .runs import (
    RunResult,
    Runs,
    by_condition,
    is_second_hand,
    mean_f1_lost,
    origins,
    samples_each,
    stands_for_its_method,
)


def contrast_runs(
    runs: Sequence[RunResult], contrasts: Sequence[Contrast], **statistics: Any
) -> list[ContrastResult]:
    groups = by_condition(runs)
    results = [_result(contrast, groups, statistics) for contrast in contrasts]
    for family in {contrast.family for contrast in contrasts} - {None}:
        numbers = [n for n, contrast in enumerate(contrasts) if contrast.family == family]
        for number, result in zip(numbers, _adjusted([results[n] for n in numbers]), strict=True):
            results[number] = result
    return results


def _result(
    contrast: Contrast, groups: Mapping[Condition, Runs], statistics: Any
) -> ContrastResult:
    pairs = [(groups[a], groups[b]) for a, b in contrast.pairs]
    a, b = ([run for runs in side for run in runs] for side in zip(*pairs, strict=True))
    comparison, each = _compare(pairs, statistics), [runs for pair in pairs for runs in pair]
    by_task = {
        ours[0].condition.task: _mean_f1(ours) - _mean_f1(theirs)
        for ours, theirs in (pairs if comparison and contrast.tasks else ())
    }
    return ContrastResult(
        contrast,
        comparison,
        only_samples=any(map(_only_samples, each)),
        first_runs=None if contrast.tasks else (a[0], b[0]),
        of_methods=all(map(stands_for_its_method, each)),
        by_stage=_by_stage(a, b),
        by_task=by_task,
        protocol=a[0].protocol,
    )


def _mean_f1(runs: Runs) -> float:
    return fmean(run.row["f1"] for run in runs)


def _by_stage(a: Runs, b: Runs) -> dict[Stage, float]:
    """A stage that only one side has takes nothing from the other."""
    ours, theirs = mean_f1_lost(a), mean_f1_lost(b)
    if None in (ours["missed"], theirs["missed"]):
        return {}
    # A tagger has no output, but a vote or a file of spans may hide what its output lost.
    bare = [side for side, lost in ((a, ours), (b, theirs)) if lost["grounding"] is None]
    if len(bare) == 1 and is_second_hand(bare[0][0]):
        return {}
    return {
        stage: (theirs[stage] or 0) - (ours[stage] or 0)
        for stage in ours
        if (ours[stage], theirs[stage]) != (None, None)
    }


def _adjusted(family: Sequence[ContrastResult]) -> Iterator[ContrastResult]:
    unfinished = any(result.comparison is None for result in family)
    plain = _holm_with_gaps([result.p_value for result in family])
    overall = _holm_with_gaps([result.overall_p_value for result in family])
    for result, p_holm, overall_p_holm in zip(family, plain, overall, strict=True):
        if result.comparison is None:
            yield result
        else:
            comparison = result.comparison.concluded(overall_p_holm)
            yield replace(result, comparison=comparison, p_holm=p_holm, provisional=unfinished)


def _holm_with_gaps(p_values: Sequence[float | None]) -> list[float | None]:
    """A test that was not done counts as p = 1. A smaller family would flatter the others."""
    adjusted = holm([1.0 if p is None else p for p in p_values])
    return [None if p is None else p_holm for p, p_holm in zip(p_values, adjusted, strict=True)]


def _compare(pairs: Sequence[tuple[Runs, Runs]], statistics: Any) -> Comparison | None:
    if not all(run.finished for a, b in pairs for run in a + b):
        return None
    for a, b in pairs:
        if len({run.outcome.ids for run in a + b}) != 1:
            raise SpanrefError(f"{a[0].condition} and {b[0].condition} differ in their documents")
    found = compare_runs(pairs, lambda run: run.outcome.counts, statistics)
    # In a study, only a declared family gives an adjusted value.
    return found.concluded(None)


def compare_runs(
    pairs: Sequence[tuple[Runs, Runs]],
    counts_of: Callable[[RunResult], np.ndarray],
    statistics: Any,
) -> Comparison:
    """`pairs` are the two sides on each task. `counts_of` gives TP, FP and FN in each document."""
    a, b = pairs[0]
    same_seeds, samples = _observations(a) == _observations(b), (samples_each(a), samples_each(b))
    counts = [([*map(counts_of, ours)], [*map(counts_of, theirs)]) for ours, theirs in pairs]
    return compare_over_tasks(counts, same_seeds=same_seeds, samples=samples, **statistics)


def _observations(runs: Runs) -> list[Seeds]:
    """The seeds of each, by which two sides are paired."""
    seeds = origins(runs)
    return seeds if len(seeds) > 1 else [run.seeds for run in runs]


def _only_samples(runs: Runs) -> bool:
    """Whether its runs are several samples under one seed of training or examples."""
    seeds = origins(runs)
    return len(runs) > 1 and len(seeds) == 1 and seeds != [(None, None)]
