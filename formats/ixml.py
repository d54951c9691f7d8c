import re
from collections import defaultdict
from typing import NamedTuple

from ..corpora import Query, SpanrefError
from ..corpora.limits import MOST_NESTING
from ..grounders import Candidate
from .base import Parsed
from .copy_grammar import NUMBER_SLOT, Markers, copy_grammar, free_grammar
from .inline_family import ENGLISH_COPY_RULE, OTHER_LABEL_AT_END, TOO_DEEP, InlineFormat
from .registry import register_format

_MARKER = re.compile(r'<([^<>"\n]+) data-span="(s[0-9]{4,})" data-boundary="(start|end)"/>')
_UNPAIRED = "markers are not one start and then one end"


class _Marker(NamedTuple):
    label: str
    boundary: str
    position: int


@register_format
class InlineXml(InlineFormat):
    """A copy of the text with a start and an end marker around each span."""

    name = "ixml"

    def instruction(self, query: Query) -> str:
        example = "mención".join(self.markers("ETIQUETA", "0000"))
        return (
            f"Responde solo con una copia exacta del texto, marcando así cada mención: {example}. "
            "Numera las menciones s0000, s0001, etc."
        )

    def english_instruction(self, query: Query) -> str:
        example = "mention".join(self.markers("LABEL", "0000"))
        return f"{ENGLISH_COPY_RULE} {example}. Number the mentions s0000, s0001 and so on."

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
        markup = depth = 0
        for match in _MARKER.finditer(output):
            markers[match[2]].append(_Marker(match[1], match[3], match.start() - markup))
            markup += len(match[0])
            # Only an id's first marker opens a span, so one that a looping model repeats does not.
            depth += {("start", 1): 1, ("end", 2): -1}.get((match[3], len(markers[match[2]])), 0)
            if depth > MOST_NESTING:
                return TOO_DEEP
        copy = _MARKER.sub("", output)
        items = [_read_pair(pair, copy) for pair in markers.values()]
        return Parsed.from_items(query, items, syntax_valid=_UNPAIRED not in items, copy=copy)


def _read_pair(markers: list[_Marker], copy: str) -> Candidate | str:
    if [marker.boundary for marker in markers] != ["start", "end"]:
        return _UNPAIRED
    start, end = markers
    if start.label != end.label:
        return OTHER_LABEL_AT_END
    mention = copy[start.position : end.position]
    return Candidate(start.label, mention, position_in_copy=(start.position, end.position))
