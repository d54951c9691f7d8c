"""Where a string occurs in a text. A long text is indexed once, and not read for each string."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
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
    if mention:
        for start in _starts(text, mention, len(mention)):
            yield start, start + len(mention)


def overlapping_starts(text: str, mention: str) -> Iterator[int]:
    """Where it starts, even inside an earlier occurrence, as `aa` does twice in `aaa`."""
    return _starts(text, mention, 1)


def _starts(text: str, mention: str, apart: int) -> Iterator[int]:
    earliest = 0
    starts = text_index(text).possible_starts(mention) if len(text) >= _SHORTEST_INDEXED else None
    if starts is None:
        while (start := text.find(mention, earliest)) >= 0:
            earliest = start + apart
            yield start
    else:
        for start in starts:
            if start >= earliest and text.startswith(mention, start):
                earliest = start + apart
                yield start


def occurs(text: str, mention: str) -> bool:
    if len(text) < _SHORTEST_INDEXED or not mention:
        return mention in text
    return any(occurrences(text, mention))


def shared_around(text: str, a: int, b: int, length: int, most: int) -> tuple[int, int]:
    """How many characters agree before two stretches of this `length`, and how many after them."""
    a_end, b_end = a + length, b + length
    before = _longest(min(a, b, most), lambda n: text[a - n : a] == text[b - n : b])
    room = min(len(text) - max(a_end, b_end), most)
    return before, _longest(room, lambda n: text[a_end : a_end + n] == text[b_end : b_end + n])


def _longest(most: int, agrees: Callable[[int], bool]) -> int:
    """Most agree for a few characters, and those in a repeated passage to its end."""
    size = 1
    while size <= most and agrees(size):
        if size == 16 and agrees(most):
            return most
        size *= 2
    return size // 2 + bisect_left(
        range(size // 2 + 1, min(size, most + 1)), True, key=lambda n: not agrees(n)
    )


class TextIndex:
    """Sorted 64-bit entries, each the characters that start at a position, and that position.

    An entry keeps the low byte of as many characters as fit, so it can only rule a start out.
    """

    def __init__(self, text: str) -> None:
        self._position_bits = (1 << len(text).bit_length()) - 1
        padded = np.frombuffer(_code_points(text + "\0" * _KEY_LENGTH), "<u4").astype(np.uint8)
        entries = sliding_window_view(padded, _KEY_LENGTH).view(">u8")[:, 0].astype(np.uint64)
        entries &= ~np.uint64(self._position_bits)
        entries |= np.arange(len(entries), dtype=np.uint32)
        entries.sort()
        self._entries = entries.data  # A memory view is quicker for one item at a time.

    def possible_starts(self, mention: str) -> list[int] | None:
        """In order, with all the true ones. None if they are too many to be worth checking."""
        prefix, bits = _code_points(mention[:_KEY_LENGTH])[::4], self._position_bits
        lowest = int.from_bytes(prefix.ljust(_KEY_LENGTH, b"\x00")) & ~bits
        highest = int.from_bytes(prefix.ljust(_KEY_LENGTH, b"\xff")) | bits
        first, last = bisect_left(self._entries, lowest), bisect_right(self._entries, highest)
        if last - first > len(self._entries) // _CHARACTERS_A_CHECK:
            return None
        return sorted([entry & bits for entry in self._entries[first:last]])


@lru_cache(maxsize=1)
def text_index(text: str) -> TextIndex:
    return TextIndex(text)


def _code_points(text: str) -> bytes:
    """Four bytes a character, the low one first."""
    return text.encode("utf-32-le", "surrogatepass")
