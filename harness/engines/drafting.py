"""Guessing the next tokens of an inline copy: its text from the prompt, its tags from itself."""

from collections import defaultdict
from collections.abc import Sequence

_LONGEST_MATCH = 4
# A step costs as much as its tokens and this many more, for reading the weights. The CPU's is
# measured. The GPU's is not: it is an A100's arithmetic over its memory bandwidth.
_STEP_ON_CPU, _STEP_ON_GPU = 40, 150


def drafting_speed(width: int, rows: int, acceptance: float, *, on_cpu: bool) -> float:
    """Tokens written for their cost, if each of `rows` checks a draft of `width` tokens a step.

    `acceptance` is the chance that a guess is right, if those before it were.
    """
    written = rows * sum(acceptance**place for place in range(1 + width))
    return written / ((_STEP_ON_CPU if on_cpu else _STEP_ON_GPU) + rows * (1 + width))


class Pace:
    """How much of its guesses a batch should check. It reads no clock, so that runs repeat."""

    def __init__(self, most: int, *, on_cpu: bool) -> None:
        self._most, self._on_cpu = most, on_cpu
        self._right, self._guessed = 1, 2

    def note(self, *, right: bool) -> None:
        self._right += right
        self._guessed += 1

    def width(self, rows: int) -> int:
        acceptance = self._right / self._guessed
        return max(
            range(1 + self._most),
            key=lambda width: drafting_speed(width, rows, acceptance, on_cpu=self._on_cpu),
        )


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
