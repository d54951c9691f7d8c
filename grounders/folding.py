"""Text with some differences removed, and the way back to its own offsets."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

from .base import Location

FOLDS = ("unicode", "quotes", "spacing", "case", "accents")

_QUOTES = str.maketrans(dict.fromkeys('"‘’‚‛“”„‟«»‹›`´', "'"))
# Turkish pairs dotted and dotless I otherwise than English, so without case all four are one.
_DOTS = str.maketrans("İı", "ii")
# Each run of white space, except the usual single space between two letters or digits.
_UNUSUAL_SPACE = re.compile(r"\s(?:\s+|(?![^\W_])|(?<![^\W_]\s))")


class Folded:
    """A letter and its accents fold as one, so no offset can fall between them."""

    def __init__(self, text: str, folds: Collection[str]) -> None:
        letters, self._edges = _letters(text)
        folds = frozenset(folds)
        folded = {letter: _fold(letter, folds) for letter in set(letters)}
        pieces = [folded[letter] for letter in letters]
        if "spacing" in folds:
            for start, end in _spare_spaces(text):
                for number in range(bisect_left(self._edges, start), bisect_left(self._edges, end)):
                    pieces[number] = ""
        self.text = "".join(pieces)
        self._folded_edges = [0, *accumulate(map(len, pieces))]

    def forward(self, location: Location | None) -> Location | None:
        if location is None or location[0] < 0:
            return location
        last = len(self._edges) - 1
        return (
            self._folded_edges[bisect_left(self._edges, location[0], hi=last)],
            self._folded_edges[bisect_left(self._edges, location[1], hi=last)],
        )

    def back(self, location: Location) -> Location | None:
        """None for part of a character, such as one s of ß."""
        start, end = location
        first = bisect_right(self._folded_edges, start) - 1
        after = bisect_left(self._folded_edges, end)
        if not end or (self._folded_edges[first], self._folded_edges[after]) != location:
            return None
        return self._edges[first], self._edges[after]


def _letters(text: str) -> tuple[Sequence[str], Sequence[int]]:
    """Each with its combining marks; and where each starts, and the last ends."""
    marks = {character for character in set(text) if unicodedata.combining(character)}
    if not marks:
        return text, range(len(text) + 1)
    edges = [at for at, character in enumerate(text) if not at or character not in marks]
    edges.append(len(text))
    return [text[start:end] for start, end in pairwise(edges)], edges


def _spare_spaces(text: str) -> Iterator[Location]:
    """All white space but one character between two words."""
    for run in _UNUSUAL_SPACE.finditer(text):
        start, end = run.span()
        sides = text[start - 1 : start] + text[end : end + 1]
        between_words = len(sides) == 2 and all(unicodedata.category(c)[0] in "LNM" for c in sides)
        yield start + between_words, end


@lru_cache(maxsize=65_536)
def _fold(letter: str, folds: frozenset[str]) -> str:
    if "spacing" in folds and letter.isspace():
        return " "
    if "quotes" in folds:
        letter = letter.translate(_QUOTES)
    if "case" in folds:
        letter = letter.replace("I\u0307", "i").translate(_DOTS).casefold()
    if "unicode" in folds:
        letter = unicodedata.normalize("NFKD", letter)
    if "accents" in folds:
        letter = "".join(
            c for c in unicodedata.normalize("NFD", letter) if not unicodedata.combining(c)
        )
    return letter
