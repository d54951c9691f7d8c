"""The best sequence of tags that IOB2 allows."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from ...corpora.text.tags import OUTSIDE, may_follow


class Viterbi:
    """An illegal step costs minus infinity, so that no score can buy one."""

    def __init__(self, tags: Sequence[str]) -> None:
        self._tags = tags
        allowed = [[may_follow(before, tag, "iob2") for tag in tags] for before in tags]
        self._steps = np.where(allowed, 0.0, -np.inf)

    def with_marginals(self, scores: NDArray[np.floating]) -> list[tuple[str, float]]:
        """Each tag of the best sequence, with the probability that its word's scores give it."""
        pairs = zip(self.decode(scores), softmax(scores, axis=1), strict=True)
        return [(tag, float(row[self._tags.index(tag)])) for tag, row in pairs]

    def decode(self, scores: NDArray[np.floating]) -> list[str]:
        """`scores` are finite, with a row for each word."""
        best, origins = self._steps[self._tags.index(OUTSIDE)] + scores[0], []
        for row in scores[1:]:
            paths = best[:, None] + self._steps
            origins.append(paths.argmax(0))
            best = paths.max(0) + row
        path = [best.argmax()]
        for origin in reversed(origins):
            path.append(origin[path[-1]])
        return [self._tags[int(number)] for number in reversed(path)]
