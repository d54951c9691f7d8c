import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..corpora import Query, Span
from ..grounders import Candidate
from .base import Format, Parsed
from .registry import register_format

_MARKER = re.compile(r'<([^<>"\n]+) data-span="(s[0-9]{4,})" data-boundary="(start|end)"/>')
_UNPAIRED = "markers are not one start and then one end"


class _Marker(NamedTuple):
    label: str
    boundary: str
    position: int


@register_format
class InlineXml(Format):
    """A copy of the text with a start and an end marker around each span."""

    name = "ixml"
    grounder = "tag-position"
    supplies = frozenset({"mention", "copy"})

    def instruction(self, query: Query) -> str:
        example = f"{_marker('ETIQUETA', 0, 'start')}mención{_marker('ETIQUETA', 0, 'end')}"
        return (
            f"Responde solo con una copia exacta del texto, marcando así cada mención: {example}. "
            "Numera las menciones s0000, s0001, etc."
        )

    def serialise(self, query: Query, spans: Sequence[Span]) -> str:
        # At one position ends come before starts, and the span opened last closes first.
        ends = [(s.end, 0, -n, _marker(s.label, n, "end")) for n, s in enumerate(spans)]
        starts = [(s.start, 1, n, _marker(s.label, n, "start")) for n, s in enumerate(spans)]
        pieces, copied = [], 0
        for position, _, _, marker in sorted(ends + starts):
            pieces += [query.text[copied:position], marker]
            copied = position
        return "".join(pieces) + query.text[copied:]

    def parse(self, query: Query, output: str) -> Parsed:
        markers: dict[str, list[_Marker]] = defaultdict(list)
        markup = 0
        for match in _MARKER.finditer(output):
            markers[match[2]].append(_Marker(match[1], match[3], match.start() - markup))
            markup += len(match[0])
        copy = _MARKER.sub("", output)
        items = [_read_pair(pair, copy) for pair in markers.values()]
        return Parsed.from_items(query, items, syntax_valid=_UNPAIRED not in items, copy=copy)


def _marker(label: str, number: int, boundary: str) -> str:
    return f'<{label} data-span="s{number:04}" data-boundary="{boundary}"/>'


def _read_pair(markers: list[_Marker], copy: str) -> Candidate | str:
    if [marker.boundary for marker in markers] != ["start", "end"]:
        return _UNPAIRED
    start, end = markers
    if start.label != end.label:
        return "start and end markers differ in label"
    mention = copy[start.position : end.position]
    return Candidate(start.label, mention, position_in_copy=(start.position, end.position))
