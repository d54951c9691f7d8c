"""Text with some differences removed, and the way back to its own offsets."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Collection
from functools import lru_cache

from .base import Location

FOLDS = ("unicode", "quotes", "spacing", "case", "accents")

_QUOTES = str.maketrans(dict.fromkeys('"‘’‚‛“”„‟«»‹›`´', "'"))
# Turkish pairs dotted and dotless I otherwise than English, so without case all four are one.
_DOTS = str.maketrans("İı", "ii")


class Folded:
    """A letter and its accents fold as one, so no offset can fall between them."""

    def __init__(self, text: str, folds: Collection[str]) -> None:
        starts = [at for at, c in enumerate(text) if not at or not unicodedata.combining(c)]
        spare = _spare_spaces(text) if "spacing" in folds else ()
        pieces, self._starts, self._ends, folds = [], [], [], frozenset(folds)
        for start, end in zip(starts, [*starts[1:], len(text)], strict=False):
            piece = "" if start in spare else _fold(text[start:end], folds)
            pieces.append(piece)
            self._starts += [start] * len(piece)
            self._ends += [end] * len(piece)
        self.text = "".join(pieces)

    def forward(self, location: Location | None) -> Location | None:
        if location is None or location[0] < 0:
            return location
        return bisect_left(self._starts, location[0]), bisect_left(self._starts, location[1])

    def back(self, location: Location) -> Location | None:
        """None for part of a character, such as one s of ß."""
        original = self._starts[location[0]], self._ends[location[1] - 1]
        return original if self.forward(original) == location else None


def _spare_spaces(text: str) -> set[int]:
    """All white space but one character between two words."""
    spare = set()
    for run in re.finditer(r"\s+", text):
        sides = text[run.start() - 1 : run.start()] + text[run.end() : run.end() + 1]
        between_words = len(sides) == 2 and all(unicodedata.category(c)[0] in "LNM" for c in sides)
        spare.update(range(run.start() + between_words, run.end()))
    return spare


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
