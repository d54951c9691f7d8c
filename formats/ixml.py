import re
from collections import defaultdict
from collections.abc import Iterator

from ..corpora import Query, SpanrefError
from ..corpora.parsing.limits import MOST_NESTING
from ..grounders import Candidate
from ..grounders.base import Location
from .base import Attempt, Item, Parsed, Rejection
from .copy_grammar import NUMBER_SLOT, Markers, copy_grammar, free_grammar
from .inline_family import (
    ENGLISH_COPY_RULE,
    OTHER_LABEL_AT_END,
    TOO_DEEP,
    InlineFormat,
    attempts_at,
    in_context,
    marked,
)
from .registry import register_format

_MARKER = re.compile(r'<([^<>"\n]+) data-span="(s[0-9]{4,})" data-boundary="(start|end)"/>')
_UNPAIRED = "markers are not one start and then one end"

# Its label, its boundary, its position in the copy and its stretch of the output.
_Marker = tuple[str, str, int, Location]


@register_format
class InlineXml(InlineFormat):
    """A copy of the text with a start and an end marker around each span."""

    name = "ixml"
    writes_gaps = True

    def instruction(self, query: Query) -> str:
        example = "mención".join(self.markers("ETIQUETA", "0000"))
        return (
            f"Responde solo con una copia exacta del texto, marcando así cada mención: {example}. "
            "Numera las menciones s0000, s0001, etc."
        )

    def english_instruction(self, query: Query) -> str:
        example = "mention".join(self.markers("LABEL", "0000"))
        return f"{ENGLISH_COPY_RULE} {example}. Number the mentions s0000, s0001 and so on."

    def gap_instruction(self, *, in_english: bool) -> str:
        if in_english:
            return "Where a mention skips words, mark each of its parts, with the same number."
        return "Si una mención se salta palabras, marca cada parte, con el mismo número."

    def markers(self, label: str, number: str) -> tuple[str, str]:
        opening = f'<{label} data-span="s{number}" data-boundary='
        return f'{opening}"start"/>', f'{opening}"end"/>'

    def grammar(self, query: Query, constraint: str) -> str:
        by_label = {label: self.markers(label, NUMBER_SLOT) for label in query.labels}
        markers = Markers(by_label, numbered=True)
        if constraint == "source":
            if _MARKER.search(query.text):
                raise SpanrefError("its text holds an ixml marker, so no copy of it can be exact")
            return copy_grammar(query.text.strip(), markers)
        angled = 'ANGLED: /<[^<]*/ & ~/(?s:.*) data-span="(?s:.*)/'
        return free_grammar("PLAIN ANGLED* | ANGLED+", markers, "PLAIN: /[^<]+/", angled)

    def parse(self, query: Query, output: str) -> Parsed:
        markers: dict[str, list[_Marker]] = defaultdict(list)
        texts, position, copied, depth = [], 0, 0, 0
        for found in _MARKER.finditer(output):
            label, name, boundary = found.groups()
            texts.append(output[copied : found.start()])
            position, copied = position + len(texts[-1]), found.end()
            earlier = markers[name]
            # A marker that a looping model repeats opens no span.
            before = len(earlier) % 2 if query.gaps else len(earlier)
            if boundary == "start" and not before:
                depth += 1
                if depth > MOST_NESTING:
                    return TOO_DEEP
            elif boundary == "end" and before == 1:
                depth -= 1
            earlier.append((label, boundary, position, found.span()))
        copy = "".join(texts) + output[copied:]
        items = [_read_span(own, copy, query.gaps) for own in markers.values()]
        faults = [item.reason for item in items if isinstance(item, Rejection)]
        return Parsed.from_items(query, items, syntax_valid=_UNPAIRED not in faults, copy=copy)


def _read_span(markers: list[_Marker], copy: str, gaps: bool) -> Item:
    """With `gaps`, an id may have several pairs."""
    match markers:
        case [(label, "start", start, opening), (same, "end", end, closing)] if label == same:
            return marked(label, copy, start, end, (opening, closing))
    labels, boundaries, positions, _ = zip(*markers, strict=True)
    label, start = labels[0], positions[0]
    if boundaries != ("start", "end") * (len(markers) // 2 if gaps else 1):
        reason = _UNPAIRED
    elif len({*labels}) > 1:
        reason = OTHER_LABEL_AT_END
    else:
        pairs = zip(markers[::2], markers[1::2], strict=True)
        return Candidate.of([marked(label, copy, a[2], b[2], (a[3], b[3])) for a, b in pairs])
    quote = in_context(copy, start, f"<{label} {markers[0][1]}>")
    return Rejection(reason, quote, (*_attempts(markers, copy),))


def _attempts(markers: list[_Marker], copy: str) -> Iterator[Attempt]:
    """An id that is used again still marks a mention each time."""
    waiting = markers[::-1]
    while waiting:
        label, boundary, at, _ = waiting.pop()
        if boundary == "end":
            yield from attempts_at(copy, None, at, [label])
        elif waiting and waiting[-1][1] == "end":
            other, _, end, _ = waiting.pop()
            yield from attempts_at(copy, at, end, [label, other])
        else:
            yield from attempts_at(copy, at, None, [label])
