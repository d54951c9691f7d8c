"""Finding where an output has repeated itself more often than its text can account for."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from ...corpora import Query, Span
from ...corpora.parsing.limits import MOST_NESTING
from ...formats import Format
from ..models.chat import Chat

FEWEST_TOKENS = 32
_FEWEST_REPEATS = 4
# The items before and after a run of equal ones can each look like one more.
_SPARE_REPEATS = 2
_WORD = re.compile(r"\w+")


class LoopFinder:
    """Follows one output. A loop is the same tokens again and again, with nothing between.

    In a right answer each repeat, of a list's item or of a copy, comes from another place in the
    text. So there are no more repeats than the text has of the rarest word that they take from it.
    """

    def __init__(self, query: Query, fmt: Format, chat: Chat) -> None:
        self._query, self._fmt, self._chat = query, fmt, chat
        self._places: dict[int, list[int]] = defaultdict(list)
        # For each period, how many of the last tokens equal the one that far before them.
        self._matched: dict[int, int] = {}
        self._allowed: dict[tuple[int, int], int] = {}
        self._read = 0
        self._end: int | None = None

    def __call__(self, written: Sequence[int]) -> int | None:
        """How many tokens to keep, once there is a loop. `written` only grows, by any amount."""
        while self._end is None and self._read < len(written):
            places = self._places[written[self._read]]
            periods = (self._read - place for place in places)
            self._matched = {period: self._matched.get(period, 0) + 1 for period in periods}
            places.append(self._read)
            self._read += 1
            if any(self._loops(written, period) for period in self._matched):
                self._end = self._read
        return self._end

    def _loops(self, written: Sequence[int], period: int) -> bool:
        length = period + self._matched[period]
        if length < FEWEST_TOKENS or length < _FEWEST_REPEATS * period:
            return False
        start = self._read - length
        if (start, period) not in self._allowed:
            # Of three repeats, one is whole wherever the first begins.
            sample = self._chat.decode(written[start : start + 3 * period])
            self._allowed[start, period] = self._most_repeats(sample.casefold())
        return length // period > self._allowed[start, period] + _SPARE_REPEATS

    def _most_repeats(self, sample: str) -> int:
        if copied := set(_WORD.findall(sample)[1:-1]) - self._format_words:
            return min(map(self._occurrences, copied))
        # Any character may be the one from the text, or these are the markers of nested spans.
        return max([MOST_NESTING, *map(self._occurrences, set(sample))])

    def _occurrences(self, piece: str) -> int:
        overlapping = re.compile(f"(?={re.escape(piece)})")
        return max(len(overlapping.findall(text)) for text in self._spellings)

    @cached_property
    def _spellings(self) -> list[str]:
        """The text as it is and as the format escapes it, after any change by the tokenizer."""
        query = self._query
        whole = [Span(0, len(query.text), query.labels[0])] if query.text else []
        spellings = query.text, self._fmt.serialise(query, whole), self._fmt.serialise(query, [])
        return [self._as_written(spelling) for spelling in spellings]

    @cached_property
    def _format_words(self) -> set[str]:
        """Its labels, keys and markers."""
        query = replace(self._query, text="0 0 0 0")
        targets = (self._fmt.serialise(query, [Span(2, 5, label)]) for label in query.labels)
        return set(_WORD.findall(self._as_written(" ".join(targets))))

    def _as_written(self, text: str) -> str:
        return self._chat.decode(self._chat.target_ids(text)).casefold()
