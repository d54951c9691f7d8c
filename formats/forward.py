"""The constraint `forward` for lists: what may be written next, given the items so far.

No grammar can say which places are taken, so this follows an output byte by byte.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import accumulate
from typing import NamedTuple

from ..corpora import Query, Span


class Listed:
    """The items so far, each at the earliest place that it can have, which leaves the most room."""

    def __init__(self, text: str, spans: tuple[Span, ...] = ()) -> None:
        self.text, self.spans = text, spans
        self._places = set(spans)
        self._items = {(span.mention(text), span.label) for span in spans}
        self._times = Counter(span.mention(text) for span in spans)

    def is_free(self, span: Span) -> bool:
        return span not in self._places

    def is_free_and_counted(self, span: Span) -> bool:
        """`count-matched` gives an occurrence to one item, whatever its label."""
        times = self._times[mention := span.mention(self.text)]
        return self.is_free(span) and (not times or times < self.text.count(mention))

    def is_new(self, span: Span) -> bool:
        return (span.mention(self.text), span.label) not in self._items


class Part(NamedTuple):
    """A stretch of the list that starts again from the top of the text."""

    opening: str
    labels: Sequence[str]


@dataclass(frozen=True)
class ForwardList:
    """An item is `item_opening`, its escaped mention, its label's `ending` and its `reference`."""

    query: Query
    parts: Sequence[Part]
    separator: str
    escape: Callable[[str], str]
    ending: Callable[[str], str]
    reference: Callable[[Span], str] = lambda span: ""
    item_opening: str = ""
    closing: str = ""
    admits: Callable[[Listed, Span], bool] = Listed.is_free_and_counted
    in_order: bool = True

    def start(self) -> "Progress":
        return Progress(_Walk(self).opening(0, Listed(self.query.text)))


# What a grammar is to an engine: llguidance's Lark, or a list to follow.
Grammar = str | ForwardList


@dataclass(frozen=True)
class Progress:
    """Every way to read the output so far. Each of them can still be brought to an end."""

    readings: "list[_Reading]"

    @property
    def may_end(self) -> bool:
        return any(reading is _END for reading in self.readings)

    def next_bytes(self) -> set[int]:
        """All that can come next, and perhaps more: `after` decides."""
        return {byte for reading in self.readings for byte in reading.next_bytes()}

    def after(self, written: bytes) -> "Progress | None":
        readings = self.readings
        for byte in written:
            readings = [following for reading in readings for following in reading.after(byte)]
        return Progress(readings) if readings else None


@dataclass(frozen=True)
class _Fixed:
    """Text that the format dictates, and what comes after it."""

    rest: bytes
    then: "Callable[[], list[_Reading]]" = list

    def next_bytes(self) -> bytes:
        return self.rest[:1]

    def after(self, byte: int) -> "list[_Reading]":
        return _fixed(self.rest[1:], self.then) if byte in self.next_bytes() else []


_END = _Fixed(b"")


def _fixed(text: bytes, then: "Callable[[], list[_Reading]]") -> "list[_Reading]":
    return [_Fixed(text, then)] if text else then()


@dataclass(frozen=True)
class _Mention:
    """The first `length` bytes of a mention, which the text has at each of `starts`."""

    walk: "_Walk"
    part: int
    listed: Listed
    starts: Sequence[int]
    length: int = 0

    def next_bytes(self) -> set[int]:
        return set(self._starts_by_next_byte)

    def after(self, byte: int) -> "list[_Reading]":
        if not (starts := self._starts_by_next_byte.get(byte)):
            return []
        longer = _Mention(self.walk, self.part, self.listed, starts, self.length + 1)
        return [*longer._endings(), *([longer] if longer.can_grow else [])]

    @property
    def can_grow(self) -> bool:
        shortest, text = self._characters[0] + 1, self.listed.text
        return any(
            self.walk.shape.admits(self.listed, Span(start, end, label))
            for start in self.starts
            for end in range(start + shortest, len(text) + 1)
            for label in self.walk.shape.parts[self.part].labels
        )

    @cached_property
    def _characters(self) -> tuple[int, bool]:
        """How many are whole, and whether no further one is begun."""
        return self.walk.characters(self.starts[0], self.length) if self.length else (0, True)

    @cached_property
    def _starts_by_next_byte(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        written, offsets = self.walk.written, self.walk.offsets
        for start in self.starts:
            if (at := offsets[start] + self.length) < len(written):
                found.setdefault(written[at], []).append(start)
        return found

    def _endings(self) -> "Iterator[_Reading]":
        shape = self.walk.shape
        for label in shape.parts[self.part].labels if self._characters[1] else ():
            if any(self._places(label)):
                yield from _fixed(shape.ending(label).encode(), partial(self._references, label))

    def _places(self, label: str) -> Iterator[Span]:
        spans = (Span(start, start + self._characters[0], label) for start in self.starts)
        return (span for span in spans if self.walk.shape.admits(self.listed, span))

    def _references(self, label: str) -> "list[_Reading]":
        earliest: dict[str, Span] = {}
        for span in self._places(label):
            earliest.setdefault(self.walk.shape.reference(span), span)
        then = partial(self.walk.after_item, self.part, self.listed)
        return [
            reading
            for reference, span in earliest.items()
            for reading in _fixed(reference.encode(), partial(then, span))
        ]


_Reading = _Fixed | _Mention


@dataclass
class _Walk:
    """The text as the format writes it, and the steps from one item to the next."""

    shape: ForwardList
    written: bytes = field(init=False)
    offsets: list[int] = field(init=False)

    def __post_init__(self) -> None:
        pieces = [self.shape.escape(character).encode() for character in self.shape.query.text]
        self.written, self.offsets = b"".join(pieces), [0, *accumulate(map(len, pieces))]

    def characters(self, start: int, length: int) -> tuple[int, bool]:
        at = self.offsets[start] + length
        end = bisect_right(self.offsets, at) - 1
        return end - start, self.offsets[end] == at

    def opening(self, part: int, listed: Listed) -> list[_Reading]:
        if part == len(self.shape.parts):
            return _fixed(self.shape.closing.encode(), lambda: [_END])
        then = partial(self._item_or_next_part, part, listed, 0, "")
        return _fixed(self.shape.parts[part].opening.encode(), then)

    def after_item(self, part: int, listed: Listed, span: Span) -> list[_Reading]:
        listed = Listed(listed.text, (*listed.spans, span))
        earliest = span.start if self.shape.in_order else 0
        return self._item_or_next_part(part, listed, earliest, self.shape.separator)

    def _item_or_next_part(
        self, part: int, listed: Listed, earliest: int, separator: str
    ) -> list[_Reading]:
        mention = _Mention(self, part, listed, range(earliest, len(listed.text)))
        lead = (separator + self.shape.item_opening).encode()
        item = _fixed(lead, lambda: [mention]) if mention.can_grow else []
        return [*item, *self.opening(part + 1, listed)]
