"""Guessing the next tokens of an inline copy: its text from the prompt, its tags from itself."""

from collections import defaultdict
from collections.abc import Sequence

_LONGEST_MATCH = 4


class Drafter:
    """A wrong guess costs only time, because the model checks each token."""

    def __init__(self, prompt: Sequence[int]) -> None:
        self._seen: list[int] = []
        self._after: dict[int, list[int]] = defaultdict(list)
        self._read(prompt)
        self._prompt_length, self._copied = len(prompt), 0

    def following(self, written: Sequence[int], most: int) -> list[int]:
        """What followed the place most like the end of `written`, which only ever grows."""

        def matched(end: int) -> int:
            size = min(_LONGEST_MATCH, end, len(written))
            return next((n for n in range(size) if self._seen[end - 1 - n] != written[~n]), size)

        def rank(end: int) -> tuple[int, bool, bool, int]:
            if end > self._prompt_length:
                return matched(end), False, False, end
            return matched(end), True, end >= self._copied, -abs(end - self._copied)

        self._read(written[len(self._seen) - self._prompt_length :])
        if not (places := self._after[written[-1]][:-1]):
            return []
        best = max(places, key=rank)
        if best <= self._prompt_length and matched(best) > 1:  # One token may be part of a tag.
            self._copied = best
        return self._seen[best : best + most]

    def _read(self, tokens: Sequence[int]) -> None:
        for token in tokens:
            self._seen.append(token)
            self._after[token].append(len(self._seen))
