"""Where a string occurs in a text. A long text is indexed once, and not read for each string."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# Reading a shorter text for each of its mentions is quicker than indexing it.
_SHORTEST_INDEXED = 16_000
# Checking one position that the index offers takes as long as reading this many characters.
_CHARACTERS_A_CHECK = 200
_KEY_LENGTH = 8


def occurrences(text: str, mention: str | None) -> Iterator[tuple[int, int]]:
    """Exact, case-sensitive, non-overlapping, left to right, and also inside words."""
    if not mention:
        return
    end = 0
    starts = text_index(text).possible_starts(mention) if len(text) >= _SHORTEST_INDEXED else None
    if starts is None:
        while (start := text.find(mention, end)) >= 0:
            end = start + len(mention)
            yield start, end
    else:
        for start in starts:
            if start >= end and text.startswith(mention, start):
                end = start + len(mention)
                yield start, end


def occurs(text: str, mention: str) -> bool:
    if len(text) < _SHORTEST_INDEXED or not mention:
        return mention in text
    return any(occurrences(text, mention))


class TextIndex:
    """Every position, sorted by a key made of the characters that start there."""

    def __init__(self, text: str) -> None:
        padded = np.frombuffer(_low_bytes(text) + bytes(_KEY_LENGTH), np.uint8)
        keys = sliding_window_view(padded, _KEY_LENGTH).view(">u8")[:, 0].astype(np.uint64)
        order = keys.argsort()
        # As memory views, which are quicker than arrays for one item at a time.
        self._positions, self._keys = order.data, keys[order].data

    def possible_starts(self, mention: str) -> list[int] | None:
        """In order, with all the true ones. None if they are too many to be worth checking."""
        prefix = _low_bytes(mention[:_KEY_LENGTH])
        first = bisect_left(self._keys, int.from_bytes(prefix.ljust(_KEY_LENGTH, b"\x00")))
        last = bisect_right(self._keys, int.from_bytes(prefix.ljust(_KEY_LENGTH, b"\xff")), first)
        if last - first > len(self._keys) // _CHARACTERS_A_CHECK:
            return None
        return sorted(self._positions[first:last])


@lru_cache(maxsize=2)
def text_index(text: str) -> TextIndex:
    return TextIndex(text)


def _low_bytes(text: str) -> bytes:
    """One byte a character. Characters that share it only cost a check."""
    return text.encode("utf-32-le", "surrogatepass")[::4]
