"""The best sequence of tags that IOB2 allows."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...corpora.text.tags import OUTSIDE, may_follow


class Viterbi:
    """An illegal step costs minus infinity, so that no score can buy one."""

    def __init__(self, tags: Sequence[str]) -> None:
        self._tags = tags
        allowed = [[may_follow(before, tag, "iob2") for tag in tags] for before in tags]
        self._steps = np.where(allowed, 0.0, -np.inf)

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
