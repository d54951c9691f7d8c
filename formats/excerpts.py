"""Parts of an output that know where they stand in it."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Excerpt(NamedTuple):
    """What an output has from `start`, less one character before each offset in `cuts`."""

    text: str
    start: int
    cuts: Sequence[int] = ()

    def in_output(self, offset: int) -> int:
        return self.start + offset + bisect_right(self.cuts, offset)


def stripped(text: str, start: int = 0, signs: str | None = None) -> Excerpt:
    """`text` stands at `start` in the output."""
    return Excerpt(text.strip(signs), start + len(text) - len(text.lstrip(signs)))


def lines_of(output: str) -> Iterator[Excerpt]:
    return (Excerpt(found[0], found.start()) for found in re.finditer("(?m)^.*$", output))
