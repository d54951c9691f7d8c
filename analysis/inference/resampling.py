"""The paired bootstrap and randomisation of documents, for the mean over one or more tasks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...corpora import SpanrefError

Floats = NDArray[np.float64]

_CELLS_AT_ONCE = 2_000_000
# Differences that are equal on paper can differ in their last bits.
_TIE = 1e-12
# Each of these draws from a stream of its own.
_FOR_INTERVAL, _FOR_TEST, _FOR_SEEDS = _PURPOSES = range(3)


class Sides(NamedTuple):
    """F1's numerator and denominator on one task, each side shaped (documents, runs, 2)."""

    a: Floats
    b: Floats

    @classmethod
    def of(cls, a: ArrayLike, b: ArrayLike) -> "Sides":
        """From counts shaped (runs, documents, 3): TP, FP and FN."""
        left, right = _f1_terms(a), _f1_terms(b)
        if len(left) != len(right):
            raise SpanrefError(
                f"one condition has {len(left)} documents and the other {len(right)}"
            )
        return cls(left, right)


def f1_of_runs(tasks: Sequence[Sides]) -> tuple[Floats, Floats]:
    a, b = ([_f1(terms.sum(0)) for terms in side] for side in zip(*tasks, strict=True))
    return np.mean(a, 0), np.mean(b, 0)


def by_seed(f1: Floats, samples: int) -> Floats:
    """Averages the samples of each seed, along the last axis."""
    return f1.reshape(*f1.shape[:-1], -1, samples).mean(-1)


def resampled_differences(tasks: Sequence[Sides], resamples: int, seed: int) -> Floats:
    a, b = _resampled_f1(tasks, resamples, _generators(tasks, seed, _FOR_INTERVAL))
    return a.mean(1) - b.mean(1)


def with_resampled_runs(
    tasks: Sequence[Sides], resamples: int, seed: int, same_seeds: bool, samples: tuple[int, int]
) -> Floats:
    """Differences in which runs are drawn anew as well as documents."""
    rng, *_ = generators = _generators(tasks, seed, _FOR_SEEDS)
    a, b = map(by_seed, _resampled_f1(tasks, resamples, generators), samples)
    runs_a = rng.integers(a.shape[1], size=a.shape)
    runs_b = runs_a if same_seeds else rng.integers(b.shape[1], size=b.shape)
    return np.take_along_axis(a, runs_a, 1).mean(1) - np.take_along_axis(b, runs_b, 1).mean(1)


def p_values(tasks: Sequence[Sides], randomisations: int, seed: int) -> tuple[float | None, float]:
    """The paper's, which swaps between runs in their order, and that of each side's mean counts.

    The second needs neither an order nor equal numbers of runs.
    """
    runs = {side.shape[1] for side in tasks[0]}
    can_match = len(runs) == 1 or 1 in runs
    observed, swapped = [], []
    for sides, rng in zip(tasks, _generators(tasks, seed, _FOR_TEST), strict=True):
        means = Sides(*(side.mean(1, keepdims=True) for side in sides))
        forms, documents = [sides, means] if can_match else [means], len(sides.a)
        observed.append([_difference(form, np.zeros((1, documents))) for form in forms])
        chunks = (rng.random((n, documents)) < 0.5 for n in _chunks(randomisations, documents))
        drawn = (swaps.astype(np.float64) for swaps in chunks)
        swapped.append(np.hstack([[_difference(form, own) for form in forms] for own in drawn]))
    as_extreme = np.abs(np.mean(swapped, 0)) >= np.abs(np.mean(observed, 0)) - _TIE
    found = ((1 + as_extreme.sum(1)) / (1 + randomisations)).tolist()
    return found[0] if can_match else None, found[-1]


def _generators(tasks: Sequence[Sides], seed: int, purpose: int) -> list[np.random.Generator]:
    """Tasks of one size get the same draws, since they may label the same documents."""
    sizes = [*dict.fromkeys(len(sides.a) for sides in tasks)]
    streams = (len(_PURPOSES) * sizes.index(len(sides.a)) + purpose for sides in tasks)
    return [np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(n,))) for n in streams]


def _resampled_f1(
    tasks: Sequence[Sides], resamples: int, generators: Sequence[np.random.Generator]
) -> tuple[Floats, Floats]:
    """Each side's F1, shaped (resamples, runs), on the same resamples of documents."""
    left, right = [], []
    for (a, b), rng in zip(tasks, generators, strict=True):
        for times in _times_drawn(resamples, len(a), rng):
            left.append(_f1(np.tensordot(times, a, 1)))
            right.append(_f1(np.tensordot(times, b, 1)))
    a, b = (np.concatenate(f1).reshape(len(tasks), resamples, -1).mean(0) for f1 in (left, right))
    return a, b


def _times_drawn(resamples: int, documents: int, rng: np.random.Generator) -> Iterator[Floats]:
    for size in _chunks(resamples, documents):
        drawn = rng.integers(documents, size=(size, documents))
        # Each resample gets bins of its own, so that one call counts them all.
        drawn += documents * np.arange(size)[:, None]
        yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


def _difference(sides: Sides, swaps: Floats) -> Floats:
    """In mean F1, for each row of `swaps`, which marks the documents that change sides."""
    # Broadcasting repeats a single run to match the other side.
    moved = np.tensordot(swaps, sides.b - sides.a, 1)
    return _f1(sides.a.sum(0) + moved).mean(-1) - _f1(sides.b.sum(0) - moved).mean(-1)


def _f1_terms(counts: ArrayLike) -> Floats:
    array = np.asarray(counts, dtype=np.float64)
    if array.ndim != 3 or array.shape[2] != 3 or not array.size:
        raise SpanrefError(f"counts must have the shape (runs, documents, 3), not {array.shape}")
    tp, fp, fn = array.transpose(2, 1, 0)
    return np.stack([2 * tp, 2 * tp + fp + fn], axis=-1)


def _f1(sums: Floats) -> Floats:
    return sums[..., 0] / np.maximum(sums[..., 1], 1)


def _chunks(draws: int, documents: int) -> Iterator[int]:
    size = max(1, _CELLS_AT_ONCE // documents)
    return (min(size, draws - done) for done in range(0, draws, size))
