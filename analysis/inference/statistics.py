"""Paired tests of a difference in micro-F1, on per-document counts."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...corpora import SpanrefError
from .comparison import Comparison, Verdict
from .overall import Variance, detectable, run_variance, t_test

Floats = NDArray[np.float64]

# Documents with a gold span. With fewer, the bootstrap is too narrow: see docs/statistics.md.
FEWEST_DOCUMENTS = 10
_CELLS_AT_ONCE = 2_000_000
# Differences that are equal on paper can differ in their last bits.
_TIE = 1e-12


class Difference(NamedTuple):
    size: float
    low: float
    high: float


def compare_counts(
    a: ArrayLike,
    b: ArrayLike,
    *,
    resamples: int = 2000,
    randomisations: int = 10_000,
    margin: float = 0.02,
    seed: int = 13,
    same_seeds: bool = False,
    samples: tuple[int, int] = (1, 1),
) -> Comparison:
    """Compare two conditions, each shaped (runs, documents, 3): TP, FP and FN.

    Both must list the same documents in the same order. With `same_seeds`, so do their runs.
    On each side, so many `samples` in a row come from one seed, and count as one run.
    """
    left, right = _f1_terms(a), _f1_terms(b)
    if len(left) != len(right):
        raise SpanrefError(f"one condition has {len(left)} documents and the other {len(right)}")
    documents, runs_a, runs_b = len(left), left.shape[1], right.shape[1]
    if same_seeds and runs_a // samples[0] != runs_b // samples[1]:
        raise SpanrefError(
            f"runs with the same seeds go in pairs, but a has {runs_a} and b has {runs_b}"
        )
    for_interval, for_test, for_seeds = np.random.default_rng(seed).spawn(3)
    f1_a, f1_b = _f1(left.sum(0)), _f1(right.sum(0))
    difference = float(f1_a.mean() - f1_b.mean())
    resampled = _differences(*_resampled_f1(left, right, resamples, for_interval))
    low, high = _interval(resampled)
    p_value, pooled_p = _p_values(left, right, randomisations, for_test)

    seeds_low = seeds_high = between_runs = None
    overall_low, overall_high, overall_p = low, high, pooled_p
    if max(runs_a, runs_b) > 1:
        seeds_low, seeds_high = _seeds_interval(
            left, right, resamples, same_seeds, samples, for_seeds
        )
        between_runs = run_variance(
            _by_seed(f1_a, samples[0]), _by_seed(f1_b, samples[1]), same_seeds
        )
        overall_low, overall_high, t_p = _overall(difference, resampled, documents, between_runs)
        overall_p = max(pooled_p, t_p)

    no_verdict_reason = _too_little_gold(a)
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
    left, right = (_f1_terms(np.reshape(side, (-1, documents, 3))) for side in (a, b))
    f1_a, f1_b = (_f1(side.sum(0)).reshape(cells, seeds).mean(0) for side in (left, right))
    difference = float(f1_a.mean() - f1_b.mean())
    [rng] = np.random.default_rng(seed).spawn(1)
    resampled = _differences(*_resampled_f1(left, right, resamples, rng))
    if seeds == 1:
        return Difference(difference, *_interval(resampled))
    between_runs = run_variance(_by_seed(f1_a, samples), _by_seed(f1_b, samples), True)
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


def _f1_terms(counts: ArrayLike) -> Floats:
    """F1's numerator and denominator, shaped (documents, runs, 2). Both add over documents."""
    array = np.asarray(counts, dtype=np.float64)
    if array.ndim != 3 or array.shape[2] != 3 or not array.size:
        raise SpanrefError(f"counts must have the shape (runs, documents, 3), not {array.shape}")
    tp, fp, fn = array.transpose(2, 1, 0)
    return np.stack([2 * tp, 2 * tp + fp + fn], axis=-1)


def _f1(sums: Floats) -> Floats:
    return sums[..., 0] / np.maximum(sums[..., 1], 1)


def _by_seed(f1: Floats, samples: int) -> Floats:
    """Averages the samples of each seed, along the last axis."""
    return f1.reshape(*f1.shape[:-1], -1, samples).mean(-1)


def _mean_f1(sums: Floats) -> Floats:
    return _f1(sums).mean(axis=-1)


def _chunks(draws: int, documents: int) -> Iterator[int]:
    size = max(1, _CELLS_AT_ONCE // documents)
    return (min(size, draws - done) for done in range(0, draws, size))


def _resampled_f1(
    a: Floats, b: Floats, resamples: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Each side's F1, shaped (resamples, runs), on the same resamples of documents."""
    documents = len(a)
    left, right = [], []
    for size in _chunks(resamples, documents):
        drawn = rng.integers(documents, size=(size, documents))
        # Each resample gets bins of its own, so that one call counts them all.
        drawn += documents * np.arange(size)[:, None]
        times = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)
        left.append(_f1(np.tensordot(times, a, 1)))
        right.append(_f1(np.tensordot(times, b, 1)))
    return np.concatenate(left), np.concatenate(right)


def _differences(a: Floats, b: Floats) -> Floats:
    return a.mean(1) - b.mean(1)


def _interval(differences: Floats) -> tuple[float, float]:
    low, high = np.percentile(differences, [2.5, 97.5])
    return float(low), float(high)


def _seeds_interval(
    a: Floats,
    b: Floats,
    resamples: int,
    same_seeds: bool,
    samples: tuple[int, int],
    rng: np.random.Generator,
) -> tuple[float, float]:
    left, right = map(_by_seed, _resampled_f1(a, b, resamples, rng), samples)
    runs_a = rng.integers(left.shape[1], size=left.shape)
    runs_b = runs_a if same_seeds else rng.integers(right.shape[1], size=right.shape)
    drawn = np.take_along_axis(left, runs_a, 1), np.take_along_axis(right, runs_b, 1)
    return _interval(_differences(*drawn))


def _p_values(
    a: Floats, b: Floats, randomisations: int, rng: np.random.Generator
) -> tuple[float | None, float]:
    """The paper's, which swaps between runs in their order, and that of each side's mean counts.

    The second needs neither an order nor equal numbers of runs.
    """
    pooled = a.mean(1, keepdims=True), b.mean(1, keepdims=True)
    if a.shape != b.shape and 1 not in (a.shape[1], b.shape[1]):
        [pooled_p] = _randomisation_tests([pooled], randomisations, rng)
        return None, pooled_p
    p_value, pooled_p = _randomisation_tests([(a, b), pooled], randomisations, rng)
    return p_value, pooled_p


def _randomisation_tests(
    pairs: Sequence[tuple[Floats, Floats]], randomisations: int, rng: np.random.Generator
) -> list[float]:
    """A p-value for each pair of sides, from the same swaps of documents."""
    documents = len(pairs[0][0])
    as_extreme = np.zeros(len(pairs))
    for size in _chunks(randomisations, documents):
        swaps = (rng.random((size, documents)) < 0.5).astype(np.float64)
        as_extreme += [_count_as_extreme(a, b, swaps) for a, b in pairs]
    return ((1 + as_extreme) / (1 + randomisations)).tolist()


def _count_as_extreme(a: Floats, b: Floats, swaps: Floats) -> int:
    sum_a, sum_b = a.sum(0), b.sum(0)
    observed = abs(_mean_f1(sum_a) - _mean_f1(sum_b))
    # Broadcasting repeats a single run to match the other side.
    moved = np.tensordot(swaps, b - a, 1)
    differences = _mean_f1(sum_a + moved) - _mean_f1(sum_b - moved)
    return int((np.abs(differences) >= observed - _TIE).sum())


def holm(p_values: Sequence[float]) -> list[float]:
    """statsmodels gives the same, but importing it would add two seconds to every study."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    tests_left = np.arange(len(p_values), 0, -1)
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * tests_left)
    return np.minimum(adjusted, 1).tolist()
