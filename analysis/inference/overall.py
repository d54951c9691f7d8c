"""A t interval and test whose variance is that between documents plus that between runs."""

from typing import NamedTuple

import numpy as np
import scipy  # It loads `special` on first use, which spares every other command the time.
from numpy.typing import NDArray

# Less than this is rounding, not variation.
_NO_VARIANCE = 1e-24


class Variance(NamedTuple):
    """An estimate of the variance of the difference, and its degrees of freedom."""

    size: float
    degrees: float

    def with_twice_the_sample(self) -> "Variance":
        return Variance(self.size / 2, 2 * self.degrees + 1)


def run_variance(
    f1_a: NDArray[np.float64], f1_b: NDArray[np.float64], same_seeds: bool
) -> Variance:
    """From each run's F1. A side with one run adds nothing; two sides get Welch's degrees."""
    samples = [f1_a - f1_b] if same_seeds else [f1_a, f1_b]
    parts = [
        Variance(float(sample.var(ddof=1)) / len(sample), len(sample) - 1)
        for sample in samples
        if len(sample) > 1
    ]
    total = sum(part.size for part in parts)
    if total < _NO_VARIANCE:
        return Variance(0.0, 1)
    return Variance(total, 1 / sum((part.size / total) ** 2 / part.degrees for part in parts))


def t_test(difference: float, documents: Variance, runs: Variance) -> tuple[float, float]:
    """Half the width of the 95% interval, and the two-sided p-value."""
    total = documents.size + runs.size
    if total < _NO_VARIANCE:
        return 0.0, float(difference**2 < _NO_VARIANCE)
    degrees, error = _degrees(documents, runs), total**0.5
    half_width = scipy.special.stdtrit(degrees, 0.975) * error
    return float(half_width), float(2 * scipy.special.stdtr(degrees, -abs(difference) / error))


def detectable(documents: Variance, runs: Variance) -> float | None:
    """The true difference that the t test would find four times in five, at the 5% level."""
    if (total := documents.size + runs.size) < _NO_VARIANCE:
        return None
    return float(scipy.special.stdtrit(_degrees(documents, runs), [0.975, 0.8]).sum() * total**0.5)


def _degrees(documents: Variance, runs: Variance) -> float:
    # Welch would square these shares. A few runs that agree by chance then get so many degrees
    # that three pairs give nearly 8% false positives.
    total = documents.size + runs.size
    return 1 / sum(part.size / total / part.degrees for part in (documents, runs))
