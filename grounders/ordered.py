"""Grounding by reading order: the heaviest chain of occurrences, then places for the rest."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from ..corpora import Query
from .base import Candidate, Location, closest, occurrences, splits_a_word
from .registry import register_grounder

# Start, minus the end, label: these sort as targets do.
Place = tuple[int, int, str]

# Order outweighs both preferences, which only choose between equally long chains.
_IN_ORDER, _INSIDE_A_WORD, _OVERLAPPING = 1000, 5, 3
# Only this many of the heaviest chains go on, which keeps a looping output linear.
_BEAM = 16


class _Places(NamedTuple):
    every: list[Place]
    whole_words: list[Place]


class _Chain(NamedTuple):
    place: Place
    weight: int
    number: int
    before: "_Chain | None"


_place_of = itemgetter(0)


@register_grounder("ordered", "mention")
def ordered(
    query: Query, candidates: Sequence[Candidate], copy: str | None
) -> list[list[Location]]:
    """Mentions take the occurrences that best keep the list in reading order."""
    times = Counter((item.mention, item.label) for item in candidates)
    known = {key: _places(query.text, *key, wanted) for key, wanted in times.items()}
    places = {
        number: own
        for number, item in enumerate(candidates)
        if (own := known[item.mention, item.label]).every
    }
    chosen = _heaviest_chain(places, query.text)
    if len(chosen) < len(places):
        if len(groups := _by_label(candidates, list(places))) > 1:
            chains = (_heaviest_chain({n: places[n] for n in own}, query.text) for own in groups)
            chosen = {number: place for chain in chains for number, place in chain.items()}
        _place_the_rest(places, chosen)
    return [[(chosen[n][0], -chosen[n][1])] if n in chosen else [] for n in range(len(candidates))]


def _places(text: str, mention: str | None, label: str, wanted: int) -> _Places:
    """Order is no reason to match inside a word while there are whole words enough."""
    every = [(start, -end, label) for start, end in occurrences(text, mention)]
    whole = [place for place in every if _is_whole(text, place)]
    return _Places(whole if len(whole) >= wanted else every, whole)


def _is_whole(text: str, place: Place) -> bool:
    return not (splits_a_word(text, place[0]) or splits_a_word(text, -place[1]))


def _by_label(candidates: Sequence[Candidate], numbers: list[int]) -> list[list[int]]:
    """A list that is grouped by label starts again from the top for each."""
    groups = [list(own) for _, own in groupby(numbers, lambda number: candidates[number].label)]
    grouped = len(groups) == len({candidates[number].label for number in numbers})
    return groups if grouped else [numbers]


def _heaviest_chain(places: dict[int, _Places], text: str) -> dict[int, Place]:
    # Each chain ends later than the one before it, and is heavier.
    chains = [_Chain((-1, 0, ""), 0, -1, None)]
    for number, own in places.items():
        longer = [
            _extended(chains, number, place, _is_whole(text, place))
            for place in _worth_trying(own, chains)
        ]
        kept: list[_Chain] = []
        for chain in sorted([*chains, *longer], key=lambda chain: (chain.place, -chain.weight)):
            if not kept or chain.weight > kept[-1].weight:
                kept.append(chain)
        chains = kept if len(kept) <= _BEAM else [kept[0], *kept[-_BEAM:]]
    chosen, last = {}, chains[-1]
    while last.before:
        chosen[last.number], last = last.place, last.before
    return chosen


def _worth_trying(own: _Places, chains: list[_Chain]) -> Sequence[Place]:
    """For each chain: the next place, the next whole word, and the next that is clear of it."""
    if len(own.every) <= _BEAM:
        return own.every
    return sorted(
        {
            among[at]
            for chain in chains
            for among in own
            for at in (bisect_right(among, chain.place), bisect_left(among, (-chain.place[1],)))
            if at < len(among)
        }
    )


def _extended(chains: list[_Chain], number: int, place: Place, whole: bool) -> _Chain:
    at = bisect_left(chains, place, key=_place_of) - 1
    best, weight = chains[0], -1
    for chain in chains[at::-1]:
        overlaps = place[0] < -chain.place[1]
        if (own := chain.weight - _OVERLAPPING * overlaps) > weight:
            best, weight = chain, own
        if not overlaps:
            break
    return _Chain(place, weight + _IN_ORDER - _INSIDE_A_WORD * (not whole), number, best)


def _place_the_rest(places: dict[int, _Places], chosen: dict[int, Place]) -> None:
    """Each takes a free place: a whole word if it can, and the nearest to the item before it."""
    used = set(chosen.values())
    covered = {at for start, minus_end, _ in used for at in range(start, -minus_end)}
    free: dict[int, dict[tuple[bool, bool], list[Place]]] = {}
    near = 0
    for number, own in places.items():
        if number not in chosen:
            if id(own) not in free:
                free[id(own)], whole = defaultdict(list), set(own.whole_words)
                for place in (place for place in own.every if place not in used):
                    free[id(own)][place not in whole, place[0] in covered].append(place)
            best = next((left for _, left in sorted(free[id(own)].items()) if left), None)
            if best is None:
                continue
            chosen[number] = best.pop(closest(best, near))
        near = chosen[number][0]
