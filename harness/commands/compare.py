"""The `compare` command: the paired difference between two systems' predictions."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...analysis import Comparison
from ...analysis.inference.statistics import compare_counts
from ...corpora import Layout
from ...corpora.errors import log
from ...scorers.counts import Protocol
from ...scorers.details import tally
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
    same_seeds: bool = False,
) -> Comparison:
    """The paired difference in F1, a minus b. Each side is one prediction file a run.

    `same_seeds` says that the files of a and of b have the same seeds, in the same order.
    """
    left, right = ([side] if isinstance(side, str | Path) else list(side) for side in (a, b))
    runs = list(predicted_runs(corpus, left + right, labels, protocol, layout))
    counts = [[tally(*pair, protocol).counts for pair in run.pairs] for run in runs]
    counts_a, counts_b = counts[: len(left)], counts[len(left) :]
    found = compare_counts(counts_a, counts_b, seed=seed, same_seeds=same_seeds)
    if found.no_verdict_reason:
        log.warning(f"the interval is too narrow to trust: {found.no_verdict_reason}")
    return replace(found, other_labels=sum(run.other_labels for run in runs))
