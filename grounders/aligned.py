"""Grounding an inline copy that is not exact."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise

from rapidfuzz.distance import Indel, Levenshtein

from ..corpora import Query
from .base import Candidate, Location, splits_a_word
from .registry import get_grounder, register_grounder
from .repeats import repeats

_WORD = re.compile(r"\w+|\S")
# Below this, the marked words are other words, not a miscopy of the source's.
_LEAST_SIMILARITY = 0.75


@register_grounder("aligned", "mention", "copy")
def aligned(
    query: Query, candidates: Sequence[Candidate], copy: str | None
) -> list[list[Location]]:
    """The copy is aligned with the source, and the markers are carried across."""
    if copy is None or not candidates or copy.strip() == query.text.strip():
        return get_grounder("tag-position").ground(query, candidates, copy)
    looped = repeats(query.text, candidates, copy)
    places = [None if n in looped else item.position_in_copy for n, item in enumerate(candidates)]
    alignment = _Alignment(_blanked(copy, looped.values(), filter(None, places)), query.text)
    return [alignment.locate(*place) if place else [] for place in places]


def _blanked(copy: str, repeated: Iterable[Location], kept: Iterable[Location]) -> str:
    """A loop's words must anchor nothing. As spaces, they move no marker."""
    letters = [*copy]
    for start, end in repeated:
        letters[start:end] = " " * (end - start)
    for start, end in kept:
        letters[start:end] = copy[start:end]
    return "".join(letters)


class _Alignment:
    """Pairs of words anchor the copy, and characters are aligned only between anchors.

    Characters alone would scatter a cut-off copy over the whole source.
    """

    def __init__(self, copy: str, source: str) -> None:
        self._copy, self._source = copy, source
        sides = [list(_WORD.finditer(text)) for text in (copy, source)]
        pairs = [[(a[0], b[0]) for a, b in pairwise(words)] for words in sides]
        self._anchors = [(0, 0)]
        for block in Indel.opcodes(*pairs).as_matching_blocks():
            for offset in range(block.size):
                own, theirs = sides[0][block.a + offset], sides[1][block.b + offset]
                self._anchors += [(own.start(), theirs.start()), (own.end(), theirs.end())]
        self._anchors.append((len(copy), len(source)))
        self._characters: dict[int, list[int]] = {}

    def locate(self, start: int, end: int) -> list[Location]:
        if not (mention := self._copy[start:end]):  # A tolerance can fold it away.
            return []
        (low, first), (high, last) = self._carry(start), self._carry(end - 1)
        low, high = self._anchors[low][1], self._anchors[high + 1][1]
        # The mention itself, between its anchors, beats an alignment that noise has shifted.
        before = self._source.rfind(mention, low, min(first + len(mention), high))
        starts = [at for at in (before, self._source.find(mention, first, high)) if at >= 0]
        exact = [(at, at + len(mention)) for at in sorted(starts, key=lambda at: abs(at - first))]
        carried = exact[0] if exact else self._trimmed(first, min(last + 1, len(self._source)))
        found = self._whole_words(*carried, start, end)
        similarity = Levenshtein.normalized_similarity(mention, self._source[slice(*found)])
        return [found] if similarity >= _LEAST_SIMILARITY else exact[:1]

    def _carry(self, at: int) -> tuple[int, int]:
        """The stretch that a character of the copy is in, and its place in the source."""
        stretch = bisect_right(self._anchors, at, key=lambda anchor: anchor[0]) - 1
        own, theirs = self._anchors[stretch]
        if stretch not in self._characters:
            self._characters[stretch] = self._align_characters(stretch)
        return stretch, theirs + self._characters[stretch][at - own]

    def _align_characters(self, stretch: int) -> list[int]:
        (start, low), (end, high) = self._anchors[stretch : stretch + 2]
        if stretch == len(self._anchors) - 2:  # The copy may have stopped early.
            high = min(high, low + 2 * (end - start))
        return [
            min(step.dest_start + offset, max(step.dest_end - 1, step.dest_start))
            for step in Levenshtein.opcodes(self._copy[start:end], self._source[low:high])
            for offset in range(step.src_end - step.src_start)
        ]

    def _trimmed(self, first: int, last: int) -> Location:
        stretch = self._source[first:last]
        first += len(stretch) - len(stretch.lstrip())
        return first, first + len(stretch.strip())

    def _whole_words(self, first: int, last: int, start: int, end: int) -> Location:
        """A marker at the edge of a word stays at one, though that word lost a letter."""
        source = self._source
        while not splits_a_word(self._copy, start) and splits_a_word(source, first):
            first -= 1
        while not splits_a_word(self._copy, end) and splits_a_word(source, last):
            last += 1
        return first, last
