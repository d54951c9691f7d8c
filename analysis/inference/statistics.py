"""Paired tests of a difference in micro-F1, on per-document counts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...corpora import SpanrefError
from .comparison import Comparison, Verdict
from .overall import Variance, detectable, run_variance, t_test
from .resampling import (
    Floats,
    Sides,
    by_seed,
    f1_of_runs,
    p_values,
    resampled_differences,
    with_resampled_runs,
)

# Documents with a gold span. With fewer, the bootstrap is too narrow: see docs/statistics.md.
FEWEST_DOCUMENTS = 10


class Difference(NamedTuple):
    size: float
    low: float
    high: float


def compare_counts(a: ArrayLike, b: ArrayLike, **settings: Any) -> Comparison:
    """Compare two conditions on one task, with the `settings` of `compare_over_tasks`."""
    return compare_over_tasks([(a, b)], **settings)


def compare_over_tasks(
    counts: Sequence[tuple[ArrayLike, ArrayLike]],
    *,
    resamples: int = 2000,
    randomisations: int = 10_000,
    margin: float = 0.02,
    seed: int = 13,
    same_seeds: bool = False,
    samples: tuple[int, int] = (1, 1),
) -> Comparison:
    """The mean over tasks of a minus b, each shaped (runs, documents, 3): TP, FP and FN.

    Both must list a task's documents in the same order. With `same_seeds`, so do their runs. On
    each side, so many `samples` in a row come from one seed, and count as one run. A side has the
    same runs on every task, so more tasks add documents and no seeds.
    """
    tasks = [Sides.of(a, b) for a, b in counts]
    f1_a, f1_b = f1_of_runs(tasks)
    documents, runs_a, runs_b = min(len(sides.a) for sides in tasks), len(f1_a), len(f1_b)
    if same_seeds and runs_a // samples[0] != runs_b // samples[1]:
        raise SpanrefError(
            f"runs with the same seeds go in pairs, but a has {runs_a} and b has {runs_b}"
        )
    difference = float(f1_a.mean() - f1_b.mean())
    resampled = resampled_differences(tasks, resamples, seed)
    low, high = _interval(resampled)
    p_value, p_of_means = p_values(tasks, randomisations, seed)

    seeds_low = seeds_high = between_runs = None
    overall_low, overall_high, overall_p = low, high, p_of_means
    if max(runs_a, runs_b) > 1:
        redrawn = with_resampled_runs(tasks, resamples, seed, same_seeds, samples)
        seeds_low, seeds_high = _interval(redrawn)
        between_runs = run_variance(
            by_seed(f1_a, samples[0]), by_seed(f1_b, samples[1]), same_seeds
        )
        overall_low, overall_high, t_p = _overall(difference, resampled, documents, between_runs)
        overall_p = max(p_of_means, t_p)

    no_verdict_reason = next(filter(None, (_too_little_gold(a) for a, _ in counts)), None)
    no_p_value_reason = None
    if p_value is None:
        no_p_value_reason = f"the test on documents cannot match {runs_a} runs with {runs_b}"
    return Comparison(
        f1_a=float(f1_a.mean()),
        f1_b=float(f1_b.mean()),
        difference=difference,
        ci_low=low,
        ci_high=high,
        p_value=p_value,
        verdict=None if no_verdict_reason else verdict(low, high, margin),
        seeds_ci_low=seeds_low,
        seeds_ci_high=seeds_high,
        overall_ci_low=overall_low,
        overall_ci_high=overall_high,
        overall_p_value=overall_p,
        overall_p_holm=None,
        overall_verdict=None if no_verdict_reason else verdict(overall_low, overall_high, margin),
        runs_a=runs_a,
        runs_b=runs_b,
        no_verdict_reason=no_verdict_reason,
        no_p_value_reason=no_p_value_reason,
        **({} if no_verdict_reason else _power(_between(resampled, documents), between_runs)),
    ).concluded(overall_p)


def _power(documents: Variance, runs: Variance | None) -> dict[str, Any]:
    measured = runs or Variance(0, 1)
    return {
        "detectable": detectable(documents, measured),
        "detectable_with_more_documents": detectable(documents.with_twice_the_sample(), measured),
        "detectable_with_more_runs": runs and detectable(documents, runs.with_twice_the_sample()),
    }


def mean_difference(
    a: ArrayLike, b: ArrayLike, *, resamples: int, seed: int, samples: int = 1
) -> Difference:
    """The mean of a minus b over the cells of a sweep, each shaped (cells, seeds, documents, 3).

    All cells share their documents and their seeds, so more cells add no samples of either: each
    seed gives one difference, its mean over the cells. With one cell this is the overall interval.
    """
    cells, seeds, documents, _ = np.shape(a)
    task = Sides.of(*(np.reshape(side, (-1, documents, 3)) for side in (a, b)))
    f1_a, f1_b = (f1.reshape(cells, seeds).mean(0) for f1 in f1_of_runs([task]))
    difference = float(f1_a.mean() - f1_b.mean())
    resampled = resampled_differences([task], resamples, seed)
    if seeds == 1:
        return Difference(difference, *_interval(resampled))
    between_runs = run_variance(by_seed(f1_a, samples), by_seed(f1_b, samples), True)
    low, high, _ = _overall(difference, resampled, documents, between_runs)
    return Difference(difference, low, high)


def _overall(
    difference: float, resampled: Floats, documents: int, between_runs: Variance
) -> tuple[float, float, float]:
    """The ends of the interval, and the t test's p-value."""
    half_width, p_value = t_test(difference, _between(resampled, documents), between_runs)
    # Counting runs must never claim more than the documents alone can show.
    low, high = _interval(resampled)
    low, high = min(low, difference - half_width), max(high, difference + half_width)
    return max(low, -1.0), min(high, 1.0), p_value


def _between(resampled: Floats, documents: int) -> Variance:
    return Variance(float(resampled.var()), max(documents - 1, 1))


def verdict(low: float, high: float, margin: float) -> Verdict:
    if -margin <= low and high <= margin:
        return "equivalent"
    return "different" if low > margin or high < -margin else "inconclusive"


def _too_little_gold(counts: ArrayLike) -> str | None:
    tp, _, fn = np.asarray(counts)[0].T
    with_gold = int(np.count_nonzero(tp + fn))
    if with_gold >= FEWEST_DOCUMENTS:
        return None
    if not with_gold:
        return "no document has a gold span"
    return f"too few documents have a gold span ({with_gold}; a verdict needs {FEWEST_DOCUMENTS})"


def _interval(differences: Floats) -> tuple[float, float]:
    low, high = np.percentile(differences, [2.5, 97.5])
    return float(low), float(high)


def holm(p_values: Sequence[float]) -> list[float]:
    """statsmodels gives the same, but importing it would add two seconds to every study."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    tests_left = np.arange(len(p_values), 0, -1)
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * tests_left)
    return np.minimum(adjusted, 1).tolist()
