"""Grounding by reading order: the heaviest chain of occurrences, then places for the rest."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar

from ..corpora import Query
from ..corpora.text.text_index import occurrences
from .base import Candidate, Location, closest, splits_a_word
from .registry import register_grounder

Key = TypeVar("Key", bound=Hashable)
# Start, minus the end, label: these sort as targets do.
Place = tuple[int, int, str]

# Order outweighs both preferences, which only choose between equally long chains.
_IN_ORDER, _INSIDE_A_WORD, _OVERLAPPING = 1000, 5, 3
# Only this many of the heaviest chains go on, which keeps a looping output linear.
_BEAM = 16


@dataclass(eq=False)
class _Places:
    """Where a mention with a label may go. All its repeats share one."""

    every: list[Place]
    whole_words: list[Place]
    inside_words: set[Place]


# Its last place, minus its weight, the number of its last candidate, and the chain before that.
# These sort by place, then the heavier first, then the older.
_Chain = tuple[Place, int, int, "_Chain | None"]


@register_grounder("ordered", "mention")
def ordered(
    query: Query, candidates: Sequence[Candidate], copy: str | None
) -> list[list[Location]]:
    """Mentions take the occurrences that best keep the list in reading order."""
    keys = [(item.mention, item.label) for item in candidates]
    offered = {key: list(occurrences(query.text, key[0])) for key in set(keys)}
    return in_reading_order(query.text, candidates, keys, offered)


def in_reading_order(
    text: str,
    candidates: Sequence[Candidate],
    keys: Sequence[Key],
    offered: Mapping[Key, list[Location]],
) -> list[list[Location]]:
    """Each candidate takes one of the places `offered` for its key, and none is taken twice."""
    labels = {key: item.label for key, item in zip(keys, candidates, strict=True)}
    known = {
        key: _places(text, offered[key], labels[key], wanted)
        for key, wanted in Counter(keys).items()
    }
    places = {number: known[key] for number, key in enumerate(keys) if known[key].every}
    chosen = _heaviest_chain(places)
    if len(chosen) < len(places):
        if len(groups := _by_label(candidates, list(places))) > 1:
            chains = (_heaviest_chain({n: places[n] for n in group}) for group in groups)
            chosen = {number: place for chain in chains for number, place in chain.items()}
        _place_the_rest(places, chosen)
    return [[(chosen[n][0], -chosen[n][1])] if n in chosen else [] for n in range(len(candidates))]


def _places(text: str, locations: list[Location], label: str, wanted: int) -> _Places:
    """Order is no reason to match inside a word while there are whole words enough."""
    every = [(start, -end, label) for start, end in locations]
    inside = {p for p in every if splits_a_word(text, p[0]) or splits_a_word(text, -p[1])}
    whole = [place for place in every if place not in inside] if inside else every
    return _Places(whole if len(whole) >= wanted else every, whole, inside)


def _by_label(candidates: Sequence[Candidate], numbers: list[int]) -> list[list[int]]:
    """A list that is grouped by label starts again from the top for each."""
    if len(labels := {candidates[number].label for number in numbers}) == 1:
        return [numbers]
    groups = [list(own) for _, own in groupby(numbers, lambda number: candidates[number].label)]
    return groups if len(groups) == len(labels) else [numbers]


def _heaviest_chain(places: dict[int, _Places]) -> dict[int, Place]:
    # Each chain ends later than the one before it, and is heavier.
    chains: list[_Chain] = [((-1, 0, ""), 0, -1, None)]
    # Those that cannot improve these chains, as the mentions of a looping output soon cannot.
    spent: set[_Places] = set()
    for number, own in places.items():
        if own in spent:
            continue
        kept = _best_of(chains + _extensions(chains, number, own))
        if kept == chains:
            spent.add(own)
        else:
            chains, spent = kept, set()
    chosen = {}
    place, _, number, before = chains[-1]
    while before:
        chosen[number] = place
        place, _, number, before = before
    return chosen


def _best_of(chains: list[_Chain]) -> list[_Chain]:
    """The empty chain, and the heaviest of those that outweigh all that end no later."""
    kept, minus_weight = [], 1
    for chain in sorted(chains):
        if chain[1] < minus_weight:
            kept.append(chain)
            minus_weight = chain[1]
    del kept[1:-_BEAM]
    return kept


def _extensions(chains: list[_Chain], number: int, own: _Places) -> list[_Chain]:
    """Each place worth trying, after the chain that makes it heaviest."""
    last_places = [chain[0] for chain in chains]
    extensions: list[_Chain] = []
    for place in _worth_trying(own, last_places):
        at = bisect_left(last_places, place) - 1
        best, weight = chains[0], -1
        while place[0] < -last_places[at][1]:
            if (with_overlap := -chains[at][1] - _OVERLAPPING) > weight:
                best, weight = chains[at], with_overlap
            at -= 1
        if -chains[at][1] > weight:
            best, weight = chains[at], -chains[at][1]
        weight += _IN_ORDER - _INSIDE_A_WORD if place in own.inside_words else _IN_ORDER
        extensions.append((place, -weight, number, best))
    return extensions


def _worth_trying(own: _Places, last_places: list[Place]) -> Iterable[Place]:
    """After each chain: the next place, the next whole word, and the next that is clear of it."""
    if len(own.every) <= _BEAM:
        return own.every
    found = set()
    for among in [own.every] if own.every is own.whole_words else [own.every, own.whole_words]:
        for last in last_places:
            if (at := bisect_right(among, last)) == len(among):
                break
            found.add(among[at])
            if among[at][0] < -last[1] and (at := bisect_left(among, (-last[1],))) < len(among):
                found.add(among[at])
    return found


def _place_the_rest(places: dict[int, _Places], chosen: dict[int, Place]) -> None:
    """Each takes a free place: a whole word if it can, and the nearest to the item before it."""
    used = set(chosen.values())
    covered = {at for start, minus_end, _ in used for at in range(start, -minus_end)}
    free: dict[_Places, list[list[Place]]] = {}
    near = 0
    for number, own in places.items():
        if number not in chosen:
            if own not in free:
                free[own] = _free_by_preference(own, used, covered)
            if not (place := _take(free[own], near, used)):
                continue
            chosen[number] = place
        near = chosen[number][0]


def _take(ranks: list[list[Place]], near: int, used: set[Place]) -> Place | None:
    """Two keys may be offered one place, so it can have gone since it was ranked."""
    while ranks:
        place = ranks[0].pop(closest(ranks[0], near))
        if not ranks[0]:
            del ranks[0]
        if place not in used:
            used.add(place)
            return place
    return None


def _free_by_preference(own: _Places, used: set[Place], covered: set[int]) -> list[list[Place]]:
    ranks: dict[tuple[bool, bool], list[Place]] = defaultdict(list)
    for place in own.every:
        if place not in used:
            ranks[place in own.inside_words, place[0] in covered].append(place)
    return [ranks[rank] for rank in sorted(ranks)]
