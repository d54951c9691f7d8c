"""What the formats that mark spans in a copy of the text share."""

import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar, NamedTuple

from ..corpora import Query, Span
from ..corpora.parsing.limits import MOST_NESTING
from ..grounders import Candidate
from ..grounders.base import Location
from .base import Attempt, Format, Item, Parsed, Rejection
from .copy_grammar import Markers, copy_grammar
from .grammar import any_of, literal, one_lexeme

ENGLISH_COPY_RULE = "Answer only with an exact copy of the text, marking each mention like this:"
# Each open span would hold its own copy of the text inside it.
TOO_DEEP = Parsed(rejections=("nested too deeply",), syntax_valid=False, shape_valid=False, copy="")
OTHER_LABEL_AT_END = "start and end markers differ in label"
_UNPAIRED = "a marker has no partner"
_IN_HTML = "the label is in an attribute, as the format html has it"
_LONGEST_ATTEMPT, _CONTEXT = 300, 20


class InlineFormat(Format):
    grounder = "tag-position"
    supplies = frozenset({"mention", "copy"})

    @abstractmethod
    def markers(self, label: str, number: str) -> tuple[str, str]:
        """What opens and what closes a span."""

    def escape(self, text: str) -> str:
        return text

    def forward_grammar(self, query: Query) -> str | None:
        """An exact copy can only go forward."""
        return self.grammar(query, "source")

    def serialise(self, query: Query, spans: Sequence[Span]) -> str:
        # At one position ends come before starts, and the span opened last closes first.
        markers = []
        for n, span in enumerate(spans):
            opening, closing = self.markers(span.label, f"{n:04}")
            for start, end in span.fragments:
                markers += (start, 1, -end, n, opening), (end, 0, -start, -n, closing)
        pieces, copied = [], 0
        for position, _, _, _, marker in sorted(markers):
            pieces += [self.escape(query.text[copied:position]), marker]
            copied = position
        return "".join(pieces) + self.escape(query.text[copied:])

    def salvage(self, query: Query, answer: str) -> Parsed:
        """Prose is cut from around an exact copy. An inexact one is left for `aligned`."""
        parsed, source = self.parse(query, answer), query.text.strip()
        copy = parsed.copy or ""
        # The model may quote the text before it marks it, or after.
        places = [item.position_in_copy for item in parsed.candidates if item.position_in_copy]
        if (at := copy.rfind(source, 0, max(places)[0] + len(source) if places else None)) < 0:
            return parsed
        inside = [
            item.changed(partial(_moved, by=-at))
            for item, (start, end) in zip(parsed.candidates, places, strict=True)
            if at <= start and end <= at + len(source)
        ]
        return (
            replace(parsed, candidates=tuple(inside), copy=source)
            if inside or not places
            else parsed
        )


def _moved(item: Candidate, by: int) -> Candidate:
    start, end = item.position_in_copy or (0, 0)
    return replace(item, position_in_copy=(start + by, end + by))


class _Marker(NamedTuple):
    match: re.Match[str]
    position: int


class NestedFormat(InlineFormat):
    """A copy of the text with markers.

    Its markers pair as brackets do, so spans can nest but not cross. A backslash escapes the
    `special` characters, in the input as shown too, so that a faithful copy needs no change.
    `marker` has the group `opening` for a marker that opens a span.
    """

    special: ClassVar[str]
    marker: ClassVar[str]

    @abstractmethod
    def label(self, query: Query, opening: re.Match[str], closing: re.Match[str]) -> str | None:
        """The label of a pair, or None if the two do not belong together."""

    def joined(self, query: Query, items: list[Item]) -> list[Item]:
        """Makes one item of the pairs of markers that are fragments of one span."""
        return items

    def escape(self, text: str) -> str:
        return re.sub(rf"[\\{re.escape(self.special)}]", r"\\\g<0>", text)

    def show(self, query: Query) -> str:
        return self.escape(query.text)

    def serialise(self, query: Query, spans: Sequence[Span]) -> str:
        return super().serialise(query, list(without_crossing(spans)))

    def parse(self, query: Query, output: str) -> Parsed:
        pattern = rf"\\(?P<escaped>[\\{re.escape(self.special)}])|{self.marker}"
        pieces, length, copied = [], 0, 0
        opened: list[_Marker] = []
        pairs: list[tuple[_Marker | None, _Marker | None]] = []
        for match in re.finditer(pattern, output):
            pieces.append(output[copied : match.start()] + (match["escaped"] or ""))
            length, copied = length + len(pieces[-1]), match.end()
            if match["opening"] and len(opened) == MOST_NESTING:
                return TOO_DEEP
            if match["opening"]:
                opened.append(_Marker(match, length))
            elif not match["escaped"]:
                pairs.append((opened.pop() if opened else None, _Marker(match, length)))
        copy = "".join(pieces) + output[copied:]
        pairs += [(marker, None) for marker in opened]
        pairs.sort(key=lambda pair: next(marker for marker in pair if marker).match.start())
        items = [self._item(query, *pair, copy) for pair in pairs]
        paired = all(isinstance(item, Candidate) for item in items)
        return Parsed.from_items(query, self.joined(query, items), syntax_valid=paired, copy=copy)

    def grammar(self, query: Query, constraint: str) -> str:
        markers = {label: self.markers(label, "") for label in query.labels}
        if constraint == "source":
            return copy_grammar([*map(self.escape, query.text.strip())], Markers(markers))

        def spans(inside: str) -> str:
            return " | ".join(f"{literal(a)} {inside} {literal(b)}" for a, b in markers.values())

        plain = "".join(f"\\x{ord(character):02x}" for character in "\\" + self.special)
        return one_lexeme(
            "(CHARACTER | OUTER)*",
            f"OUTER: {spans('(CHARACTER | INNER)+')}",
            f"INNER: {spans('CHARACTER+')}",
            f"CHARACTER: /[^{plain}]/ | {any_of(map(self.escape, chr(92) + self.special))}",
        )

    def _item(self, query: Query, start: _Marker | None, end: _Marker | None, copy: str) -> Item:
        if start and end and (label := self.label(query, start.match, end.match)) is not None:
            markers = start.match.span(), end.match.span()
            return marked(label, copy, start.position, end.position, markers)
        own = [marker for marker in (start, end) if marker]
        only = query.labels[0] if len(query.labels) == 1 else None
        labels = [marker.match.groupdict().get("label") or only for marker in own]
        attempts = attempts_at(copy, start and start.position, end and end.position, labels)
        if start and end:
            quote = start.match[0] + copy[start.position : end.position] + end.match[0]
            is_html = re.match(r"<span\s+class=", quote)
            return Rejection(_IN_HTML if is_html else OTHER_LABEL_AT_END, quote, attempts)
        at = own[0].position
        return Rejection(_UNPAIRED, in_context(copy, at, own[0].match[0]), attempts)


def marked(label: str, copy: str, start: int, end: int, markers: Sequence[Location]) -> Candidate:
    """A stretch of the copy. Its `markers` decided it, and not the words that were copied."""
    return Candidate(
        label, copy[start:end], position_in_copy=(start, end), position_in_output=markers
    )


def attempts_at(
    copy: str, start: int | None, end: int | None, labels: Sequence[str | None]
) -> tuple[Attempt, ...]:
    """What markers that did not pair up seem to mark."""
    edge = "end" if start is None else "start" if end is None else "both"
    first = max(0, (end or 0) - _LONGEST_ATTEMPT) if start is None else start
    text = copy[first : first + _LONGEST_ATTEMPT if end is None else end]
    return tuple(Attempt(label, text, edge) for label in dict.fromkeys(labels) if label)


def in_context(copy: str, at: int, marker: str) -> str:
    return copy[max(0, at - _CONTEXT) : at] + marker + copy[at : at + _CONTEXT]


def without_crossing(spans: Sequence[Span]) -> Iterator[Span]:
    ends: list[int] = []
    for span in spans:
        while ends and ends[-1] <= span.start:
            ends.pop()
        if not ends or span.end <= ends[-1]:
            ends.append(span.end)
            yield span
