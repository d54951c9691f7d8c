"""Guessing the next tokens from the source, which an inline format mostly copies."""

from collections import defaultdict
from collections.abc import Sequence

_LONGEST_MATCH = 4


class Drafter:
    """A wrong guess costs only time, because the model checks each token."""

    def __init__(self, source: Sequence[int]) -> None:
        self._source, self._copied = source, 0
        self._after: dict[int, list[int]] = defaultdict(list)
        for position, token in enumerate(source):
            self._after[token].append(position + 1)

    def following(self, written: Sequence[int], most: int) -> list[int]:
        """What follows the place in the source that is most like the end of `written`."""

        def matched(end: int) -> int:
            size = min(_LONGEST_MATCH, end, len(written))
            return next((n for n in range(size) if self._source[end - 1 - n] != written[~n]), size)

        def rank(end: int) -> tuple[int, bool, int]:
            return matched(end), end >= self._copied, -abs(end - self._copied)

        if not (places := self._after.get(written[-1])):
            return []
        best = max(places, key=rank)
        if matched(best) > 1:  # One token alone may be part of a tag.
            self._copied = best
        return list(self._source[best : best + most])
