from collections.abc import Sequence
from itertools import groupby

from ..corpora import Query
from ..corpora.text.text_index import occurrences
from .base import Candidate, Location
from .registry import register_grounder
from .words import is_whole_word


@register_grounder("longest-first", "mention")
def longest_first(
    query: Query, candidates: Sequence[Candidate], copy: str | None
) -> list[list[Location]]:
    """A string takes its whole-word occurrences, except those that a longer string covers."""
    places: dict[str, list[Location]] = {}
    covered: set[int] = set()
    mentions = sorted({item.mention or "" for item in candidates}, key=len, reverse=True)
    for _, equally_long in groupby(mentions, len):
        taken = {mention: _places(query.text, mention, covered) for mention in equally_long}
        covered.update(at for found in taken.values() for place in found for at in range(*place))
        places |= taken
    located, seen = [], set()
    for item in candidates:
        found = places[item.mention or ""]
        # A repeated item is one duplicate, and not one for each occurrence.
        located.append(found[:1] if (item.mention, item.label) in seen else found.copy())
        seen.add((item.mention, item.label))
    return located


def _places(text: str, mention: str, covered: set[int]) -> list[Location]:
    """The string was listed, so a preference that would leave it no place gives way.

    One that longer strings cover everywhere is mostly a fragment of them, and gets one place.
    """
    every = list(occurrences(text, mention))
    whole = [place for place in every if is_whole_word(text, place)] or every
    return [place for place in whole if covered.isdisjoint(range(*place))] or whole[:1]
