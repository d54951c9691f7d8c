"""Paired tests of a difference in micro-F1, on per-document counts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..corpora import SpanrefError

Verdict = Literal["equivalent", "different", "inconclusive"]
Floats = NDArray[np.float64]

_CELLS_AT_ONCE = 2_000_000
# Differences that are equal on paper can differ in their last bits.
_TIE = 1e-12


@dataclass(frozen=True)
class Comparison:
    """`difference` is a minus b. `p_value` is None when the runs cannot be paired.

    The second interval also resamples runs, and is None when each side has one.
    """

    f1_a: float
    f1_b: float
    difference: float
    ci_low: float
    ci_high: float
    p_value: float | None
    verdict: Verdict
    seeds_ci_low: float | None = None
    seeds_ci_high: float | None = None


def compare_counts(
    a: ArrayLike,
    b: ArrayLike,
    *,
    resamples: int = 2000,
    randomisations: int = 10_000,
    margin: float = 0.02,
    seed: int = 13,
    same_seeds: bool = False,
) -> Comparison:
    """Compare two conditions, each shaped (runs, documents, 3): TP, FP and FN.

    Both must list the same documents in the same order. With `same_seeds`, so do their runs.
    """
    left, right = _f1_terms(a), _f1_terms(b)
    if len(left) != len(right):
        raise SpanrefError(f"one condition has {len(left)} documents and the other {len(right)}")
    for_interval, for_test, for_seeds = np.random.default_rng(seed).spawn(3)
    low, high = _interval(*_resampled_f1(left, right, resamples, for_interval))
    f1_a, f1_b = float(_mean_f1(left.sum(0))), float(_mean_f1(right.sum(0)))
    p_value = _randomisation_p(left, right, randomisations, for_test)
    several = max(left.shape[1], right.shape[1]) > 1
    wider = _seeds_interval(left, right, resamples, same_seeds, for_seeds) if several else ()
    judged = verdict(low, high, margin)
    return Comparison(f1_a, f1_b, f1_a - f1_b, low, high, p_value, judged, *wider)


def verdict(low: float, high: float, margin: float) -> Verdict:
    if -margin <= low and high <= margin:
        return "equivalent"
    return "different" if low > margin or high < -margin else "inconclusive"


def _f1_terms(counts: ArrayLike) -> Floats:
    """F1's numerator and denominator, shaped (documents, runs, 2). Both add over documents."""
    array = np.asarray(counts, dtype=np.float64)
    if array.ndim != 3 or array.shape[2] != 3 or not array.size:
        raise SpanrefError(f"counts must have the shape (runs, documents, 3), not {array.shape}")
    tp, fp, fn = array.transpose(2, 1, 0)
    return np.stack([2 * tp, 2 * tp + fp + fn], axis=-1)


def _f1(sums: Floats) -> Floats:
    return sums[..., 0] / np.maximum(sums[..., 1], 1)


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
        times = np.stack([np.bincount(row, minlength=documents) for row in drawn])
        left.append(_f1(np.tensordot(times, a, 1)))
        right.append(_f1(np.tensordot(times, b, 1)))
    return np.concatenate(left), np.concatenate(right)


def _interval(a: Floats, b: Floats) -> tuple[float, float]:
    low, high = np.percentile(a.mean(1) - b.mean(1), [2.5, 97.5])
    return float(low), float(high)


def _seeds_interval(
    a: Floats, b: Floats, resamples: int, same_seeds: bool, rng: np.random.Generator
) -> tuple[float, float]:
    left, right = _resampled_f1(a, b, resamples, rng)
    runs_a = rng.integers(left.shape[1], size=left.shape)
    runs_b = runs_a if same_seeds else rng.integers(right.shape[1], size=right.shape)
    return _interval(np.take_along_axis(left, runs_a, 1), np.take_along_axis(right, runs_b, 1))


def _randomisation_p(
    a: Floats, b: Floats, randomisations: int, rng: np.random.Generator
) -> float | None:
    if a.shape != b.shape and 1 not in (a.shape[1], b.shape[1]):
        return None
    sum_a, sum_b = a.sum(0), b.sum(0)
    observed = abs(_mean_f1(sum_a) - _mean_f1(sum_b))
    as_extreme = 0
    for size in _chunks(randomisations, len(a)):
        # Broadcasting repeats a single run to match the other side.
        moved = np.tensordot(rng.random((size, len(a))) < 0.5, b - a, 1)
        differences = _mean_f1(sum_a + moved) - _mean_f1(sum_b - moved)
        as_extreme += int((np.abs(differences) >= observed - _TIE).sum())
    return (1 + as_extreme) / (1 + randomisations)
