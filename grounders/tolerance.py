"""A second try, under any rule, for the candidates that exact matching left ungrounded."""

import re
from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..corpora import Query
from .base import Candidate, Location, Rule
from .folding import FOLDS, Folded

TOLERANCES = (*FOLDS, "suffix")
COMBINED = "combined"

_SUFFIX = re.compile(r"(?<=\w)['’][^\W\d_]+")


class Located(NamedTuple):
    """`tolerance` names the one without which the candidate would not be at `locations`."""

    locations: list[Location]
    tolerance: str | None = None


def locate(
    rule: Rule,
    tolerances: Collection[str],
    query: Query,
    candidates: Sequence[Candidate],
    copy: str | None,
) -> list[Located]:
    found = [Located(own) for own in rule(query, candidates, copy)]
    folds = [fold for fold in FOLDS if fold in tolerances]
    # Each alone first, so that the credit goes to the least that was needed.
    attempts = [(fold, [fold]) for fold in folds]
    if len(folds) > 1:
        attempts.append((COMBINED, folds))
    for name, used in attempts:
        if not all(item.locations for item in found):
            _recover(found, candidates, _ground_folded(rule, used, query, candidates, copy), name)
    return [_with_suffix(item, query.text) for item in found] if "suffix" in tolerances else found


def _ground_folded(
    rule: Rule, folds: list[str], query: Query, candidates: Sequence[Candidate], copy: str | None
) -> list[list[Location]]:
    source, copied = Folded(query.text, folds), Folded(copy or "", folds)
    mentions = {m: Folded(m, folds).text for item in candidates if (m := item.mention)}
    folded = [
        replace(
            item,
            mention=item.mention and mentions[item.mention],
            offsets=source.forward(item.offsets),
            position_in_copy=copied.forward(item.position_in_copy),
        )
        for item in candidates
    ]
    located = rule(replace(query, text=source.text), folded, copy and copied.text)
    return [[back for at in own if (back := source.back(at))] for own in located]


def _recover(
    found: list[Located], candidates: Sequence[Candidate], retried: list[list[Location]], name: str
) -> None:
    """What is grounded stays, and no place is taken twice for one label."""
    pairs = list(zip(candidates, found, retried, strict=True))
    taken = {(at, item.label) for item, own, _ in pairs for at in own.locations}
    # Of `tos`, `tos` in "Tos y tos", the first holds the place that the retry gives the second.
    vacated: dict[Candidate, deque[Location]] = defaultdict(deque)
    for item, own, again in pairs:
        vacated[item].extend(at for at in again if own.locations and (at, item.label) not in taken)
    for number, (item, own, again) in enumerate(pairs):
        if own.locations or not again:
            continue
        free = [at for at in again if (at, item.label) not in taken]
        while not free and vacated[item]:
            free = [at for at in [vacated[item].popleft()] if (at, item.label) not in taken]
        if free:
            found[number] = Located(free, name)
            taken.update((at, item.label) for at in free)


def _with_suffix(item: Located, text: str) -> Located:
    longer = [
        (start, suffix.end() if (suffix := _SUFFIX.match(text, end)) else end)
        for start, end in item.locations
    ]
    if longer == item.locations:
        return item
    return Located(longer, COMBINED if item.tolerance else "suffix")
