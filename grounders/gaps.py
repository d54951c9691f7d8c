"""Grounding candidates with gaps, under any rule. The rule itself sees none."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import chain, pairwise

from ..corpora import Query
from ..corpora.text.text_index import overlapping_starts
from ..corpora.windows import sentence_ends
from .base import Candidate, Edges, Grounder, Location, fragments_in
from .words import is_whole_word

Found = list[Sequence[Edges]]


def across_gaps(
    grounder: Grounder, query: Query, candidates: Sequence[Candidate], copy: str | None
) -> Found:
    """A rule that reads offsets or a copy is given each fragment. Otherwise they are looked for."""
    if not any(item.parts for item in candidates):
        return [*grounder.ground(query, candidates, copy)]
    has_references = bool(grounder.needs & {"offsets", "copy"})
    given = [item.parts if has_references else () for item in candidates]
    given = [
        parts if item.parts else (item,) for item, parts in zip(candidates, given, strict=True)
    ]
    located = iter(grounder.ground(query, [*chain(*given)], copy))
    found: Found = []
    for item, parts in zip(candidates, given, strict=True):
        own = [next(located) for _ in parts]
        found.append(_in_order(own) if item.parts else own[0])
    if not has_references:
        _place_by_mention(query.text, candidates, found, numbered="occurrence" in grounder.needs)
    return found


def placements(text: str, pieces: Sequence[str]) -> list[Edges]:
    """From left to right, the ways to find the pieces in order, with no closer way inside any."""
    first, *rest = (_places(text, piece) for piece in pieces)
    by_end: dict[int, Edges] = {}
    for edges in first:
        for places in rest:
            at = bisect_left(places, (edges[-1] + 1,))
            at += at < len(places) and text[edges[-1] : places[at][0]].isspace()
            if at == len(places):
                return [*by_end.values()]
            edges = (*edges, *places[at])
        by_end[edges[-1]] = edges
    return [*by_end.values()]


def _places(text: str, piece: str) -> list[Location]:
    every = [(at, at + len(piece)) for at in overlapping_starts(text, piece)] if piece else []
    return [place for place in every if is_whole_word(text, place)] or every


def _in_order(located: Sequence[Sequence[Location]]) -> list[Edges]:
    if not (located and all(located)):
        return []
    edges = tuple(chain.from_iterable(own[0] for own in located))
    return [edges] if all(a <= b for a, b in pairwise(edges)) else []


def _place_by_mention(
    text: str, candidates: Sequence[Candidate], found: Found, *, numbered: bool
) -> None:
    """Each takes a free placement: within a sentence, then in reading order, then the closest."""
    options, ends = cache(lambda pieces: placements(text, pieces)), sentence_ends(text)
    taken: dict[tuple[str | None, str], set[Edges]] = defaultdict(set)
    earliest: dict[str, int] = defaultdict(int)
    latest = _next_starts(candidates, found, len(text))

    def doubt(edges: Edges, number: int) -> tuple[bool, bool, int]:
        is_parted = bisect_left(ends, edges[0] + 1) != bisect_left(ends, edges[-1])
        is_in_order = earliest[candidates[number].label] <= edges[0] <= latest[number]
        return is_parted, not is_in_order, sum(b - a for a, b in fragments_in(edges[1:-1]))

    for number, item in enumerate(candidates):
        if item.parts:
            every = options(tuple(part.mention or "" for part in item.parts))
            used = taken[item.mention, item.label]
            if numbered:
                found[number] = [own for n, own in enumerate(every) if n == item.occurrence]
            elif len(used) < len(every):
                free = ((doubt(own, number), own) for own in every if own not in used)
                found[number] = [min(free)[1]]
                used.update(found[number])
        if found[number]:
            earliest[item.label] = found[number][0][0]


def _next_starts(candidates: Sequence[Candidate], found: Found, last: int) -> list[int]:
    """For each, where the next grounded item of its label starts."""
    following: dict[str, int] = {}
    starts = []
    for item, own in zip(reversed(candidates), reversed(found), strict=True):
        starts.append(following.get(item.label, last))
        if own:
            following[item.label] = own[0][0]
    return starts[::-1]
