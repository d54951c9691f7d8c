"""The `compare` command: the paired difference between two systems' predictions."""

from collections.abc import Sequence
from pathlib import Path

from ...analysis import Comparison
from ...analysis.statistics import compare_counts
from ...corpora import Layout
from ...scorers.counts import Protocol, count
from .arguments import Corpus, Labels
from .score import predicted_runs


def compare(
    corpus: Corpus,
    a: str | Path | Sequence[str | Path],
    b: str | Path | Sequence[str | Path],
    *,
    labels: Labels = None,
    protocol: Protocol = "strict",
    seed: int = 13,
    layout: Layout | None = None,
) -> Comparison:
    """The paired difference in F1, a minus b. Each side is one prediction file a run."""
    left, right = ([side] if isinstance(side, str | Path) else list(side) for side in (a, b))
    runs = predicted_runs(corpus, left + right, labels, protocol, layout)
    counts = [[count(*pair, protocol) for pair in run.pairs] for run in runs]
    paired = len(left) == len(right)
    return compare_counts(counts[: len(left)], counts[len(left) :], seed=seed, same_seeds=paired)
