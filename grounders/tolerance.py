"""A second try, under any rule, for the candidates that exact matching left ungrounded."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from ..corpora import Query
from .base import ByOrder, Candidate, Edges, fragments_in
from .folding import FOLDS, Folded

TOLERANCES = (*FOLDS, "suffix")
COMBINED = "combined"
ORDER = "order"

Ground = Callable[[Query, Sequence[Candidate], str | None], Sequence[Sequence[Edges]]]

_SUFFIX = re.compile(r"(?<=\w)['’][^\W\d_]+")


class Located(NamedTuple):
    """Where one candidate was grounded.

    `tolerance` names the one without which the candidate would not be at `locations`. A rule's own
    fall back on reading order counts as one.
    """

    locations: Sequence[Edges]
    tolerance: str | None = None


def locate(
    rule: Ground,
    tolerances: Collection[str],
    query: Query,
    candidates: Sequence[Candidate],
    copy: str | None,
) -> list[Located]:
    found = [
        Located(places, ORDER if isinstance(places, ByOrder) else None)
        for places in rule(query, candidates, copy)
    ]
    if folds := [fold for fold in FOLDS if fold in tolerances]:
        _retry(found, rule, folds, query, candidates, copy)
    return [_with_suffix(item, query.text) for item in found] if "suffix" in tolerances else found


def _retry(
    found: list[Located],
    rule: Ground,
    folds: list[str],
    query: Query,
    candidates: Sequence[Candidate],
    copy: str | None,
) -> None:
    if all(item.locations for item in found):
        return
    # Each alone first, so that the credit goes to the least that was needed.
    attempts = [(fold, [fold]) for fold in folds]
    if len(folds) > 1:
        attempts.append((COMBINED, folds))
    # A looping output has few distinct candidates, and each is folded once.
    distinct: dict[Candidate, int] = {}
    kinds = [distinct.setdefault(item, len(distinct)) for item in candidates]
    for name, used in attempts:
        source, copied = Folded(query.text, used), Folded(copy or "", used)
        folded = _fold_candidates(distinct, used, source, copied)
        if (source.text, copied.text, folded) == (query.text, copy or "", [*distinct]):
            continue  # The rule would only fail again.
        located = rule(
            replace(query, text=source.text), [folded[kind] for kind in kinds], copy and copied.text
        )
        retried = [[back for at in own if (back := _unfolded(at, source))] for own in located]
        _recover(found, candidates, retried, name)
        if all(item.locations for item in found):
            return


def _unfolded(edges: Edges, source: Folded) -> Edges | None:
    fragments = [*map(source.back, fragments_in(edges))]
    return None if None in fragments else sum(filter(None, fragments), ())


def _fold_candidates(
    candidates: Collection[Candidate], folds: list[str], source: Folded, copied: Folded
) -> list[Candidate]:
    def folded(value: object) -> object:
        return Folded(value, folds).text if isinstance(value, str) else value

    def with_folds(item: Candidate) -> Candidate:
        return replace(
            item,
            mention=item.mention and mention(item.mention),
            offsets=source.forward(item.offsets),
            position_in_copy=copied.forward(item.position_in_copy),
            fields={name: folded(value) for name, value in item.fields.items()},
        )

    mention = cache(lambda text: Folded(text, folds).text)
    return [item.changed(with_folds) for item in candidates]


def _recover(
    found: list[Located], candidates: Sequence[Candidate], retried: list[list[Edges]], name: str
) -> None:
    """What is grounded stays, and no place is taken twice for one label."""
    pairs = list(zip(candidates, found, retried, strict=True))
    hopeful = [n for n, (_, own, again) in enumerate(pairs) if again and not own.locations]
    if not hopeful:
        return
    grounded = [pair for pair in pairs if pair[1].locations]
    taken = {(at, item.label) for item, own, _ in grounded for at in own.locations}
    # Of `tos`, `tos` in "Tos y tos", the first holds the place that the retry gives the second.
    vacated: dict[Candidate, deque[Edges]] = defaultdict(deque)
    for item, _, again in grounded:
        vacated[item].extend(at for at in again if (at, item.label) not in taken)
    for number in hopeful:
        item = candidates[number]
        free = [at for at in retried[number] if (at, item.label) not in taken]
        while not free and vacated[item]:
            free = [at for at in [vacated[item].popleft()] if (at, item.label) not in taken]
        if free:
            found[number] = Located(free, name)
            taken.update((at, item.label) for at in free)


def _with_suffix(item: Located, text: str) -> Located:
    longer = [
        (*rest, suffix.end() if (suffix := _SUFFIX.match(text, end)) else end)
        for *rest, end in item.locations
    ]
    if longer == [*item.locations]:
        return item
    return Located(longer, COMBINED if item.tolerance else "suffix")
