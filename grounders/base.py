"""Candidates, and the rule that turns them into spans."""

import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ..corpora import Query
from ..corpora.model import GAP

Need = Literal["mention", "offsets", "occurrence", "copy"]
Location = tuple[int, int]
# The start and the end of each fragment in turn. A `Location` is those of a span with no gap.
Edges = tuple[int, ...]


@dataclass(frozen=True)
class Candidate:
    """An item that a parser accepted: a label with a mention, a reference, or both.

    `fields` are its format's own, such as the words before the mention. One with gaps has
    `parts`, a candidate for each fragment. `position_in_output` has the stretches that decided it,
    whose tokens give its confidence.
    """

    label: str
    mention: str | None = None
    offsets: Location | None = None
    occurrence: int | None = None
    position_in_copy: Location | None = None
    fields: Mapping[str, Any] = field(default_factory=dict, hash=False)
    parts: tuple["Candidate", ...] = ()
    position_in_output: Sequence[Location] = field(default=(), compare=False, repr=False)

    @classmethod
    def of(cls, parts: Sequence["Candidate"]) -> "Candidate":
        """The one that these fragments make. Its references run from the first to the last."""
        first, last = parts[0], parts[-1]
        if len(parts) == 1:
            return first

        def outline(a: Location | None, b: Location | None) -> Location | None:
            return (a[0], b[1]) if a and b else None

        return replace(
            first,
            mention=GAP.join(part.mention or "" for part in parts),
            offsets=outline(first.offsets, last.offsets),
            position_in_copy=outline(first.position_in_copy, last.position_in_copy),
            parts=tuple(parts),
            position_in_output=sorted({at for part in parts for at in part.position_in_output}),
        )

    def changed(self, change: Callable[["Candidate"], "Candidate"]) -> "Candidate":
        """With the change made to each fragment."""
        return Candidate.of([*map(change, self.parts)]) if self.parts else change(self)


def fragments_in(edges: Edges) -> list[Location]:
    return [*zip(edges[::2], edges[1::2], strict=True)]


class ByOrder(list[Location]):
    """Locations that a rule took from reading order, because its own evidence chose none."""


Rule = Callable[[Query, Sequence[Candidate], str | None], list[list[Location]]]


@dataclass(frozen=True)
class Grounder:
    """A rule that locates candidates.

    `ground(query, candidates, copy)` gives each candidate's locations in the query's text. No
    location means that the candidate is not grounded.
    """

    name: str
    needs: frozenset[str]
    description: str
    ground: Rule


def confirmed(
    text: str, location: Location | None, mention: str | None, shift: int = 0
) -> list[Location]:
    """The shifted location, if it lies inside `text` and selects `mention`."""
    if location is None:
        return []
    start, end = location[0] + shift, location[1] + shift
    return [(start, end)] if 0 <= start < end <= len(text) and text[start:end] == mention else []


def closest(places: Sequence[tuple[Any, ...]], start: int) -> int:
    """Which of the sorted `places` starts nearest to `start`; the earlier on a tie."""
    after = bisect_left(places, (start,))
    neighbours = range(max(after - 1, 0), min(after + 1, len(places)))
    return min(neighbours, key=lambda number: abs(places[number][0] - start))


def splits_a_word(text: str, at: int) -> bool:
    return (
        0 < at < len(text)
        and unicodedata.category(text[at - 1])[0] in "LNM"
        and unicodedata.category(text[at])[0] in "LNM"
    )
