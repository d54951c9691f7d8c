import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..corpora import Query, Span
from ..corpora.model import Fragment, target_order, under_policy
from ..corpora.text.span_index import SpanIndex
from ..grounders import Candidate
from .base import Attempt, Item, Rejection
from .inline_family import ENGLISH_COPY_RULE, NestedFormat, without_crossing
from .registry import register_format

_NUMBERED = re.compile(r"(.+?)((?: #[0-9]{1,6})+)")


@register_format
class Brackets(NestedFormat):
    """A copy of the text with each span and its label in brackets."""

    name = "brackets"
    writes_gaps = True
    special = "[]"
    # Brackets with no label and none inside, such as [1], are the text's own.
    marker = r"(?P<opening>\[)(?![^\[\]|\\]*\])| \| (?P<label>[^\[\]|\\\n]+)\]"

    def instruction(self, query: Query) -> str:
        return (
            "Responde solo con una copia exacta del texto, marcando así cada mención: "
            "[mención | ETIQUETA]."
        )

    def english_instruction(self, query: Query) -> str:
        return f"{ENGLISH_COPY_RULE} [mention | LABEL]."

    def gap_instruction(self, *, in_english: bool) -> str:
        parts = "[A | {0} #1] B [C | {0} #1]."
        if in_english:
            return f"Where a mention skips words, number its parts alike: {parts.format('LABEL')}"
        return f"Si una mención salta palabras, numera igual sus partes: {parts.format('ETIQUETA')}"

    def serialise(self, query: Query, spans: Sequence[Span]) -> str:
        """A fragment that several spans share has the number of each."""
        if not any(span.has_gaps for span in spans):
            return super().serialise(query, spans)
        whole = [*without_crossing(under_policy(spans, "drop"))]
        numbers: dict[Span, str] = defaultdict(str)
        for number, span in enumerate(_that_can_nest(spans, whole), 1):
            for fragment in span.fragments:
                numbers[Span(*fragment, span.label)] += f" #{number}"
        parts = (part.labelled(part.label + own) for part, own in numbers.items())
        return super().serialise(query, target_order([*whole, *parts]))

    def joined(self, query: Query, items: list[Item]) -> list[Item]:
        if not query.gaps:
            return items
        groups: dict[tuple[str, str], list[Candidate]] = {}
        order: list[Item | list[Candidate]] = []
        for item in items:
            found = isinstance(item, Candidate) and _NUMBERED.fullmatch(item.label)
            if not (found and isinstance(item, Candidate)) or item.label in query.labels:
                order.append(item)
                continue
            for key in dict.fromkeys((found[1], number) for number in found[2].split()):
                if key not in groups:
                    order.append(groups.setdefault(key, []))
                groups[key].append(replace(item, label=found[1]))
        return [_whole(own) if isinstance(own, list) else own for own in order]

    def markers(self, label: str, number: str) -> tuple[str, str]:
        return "[", f" | {label}]"

    def label(self, query: Query, opening: re.Match[str], closing: re.Match[str]) -> str:
        return closing["label"]


def _that_can_nest(spans: Sequence[Span], whole: Sequence[Span]) -> Iterator[Span]:
    """Those with gaps that have no fragment which crosses one that is written."""
    index, written = SpanIndex(whole), list[Fragment]()
    for span in (span for span in spans if span.has_gaps):
        written = [own for own in written if own[1] > span.start]
        near = [*written, *((own.start, own.end) for own in index.overlapping(span))]
        if not any(a < c < b < d or c < a < d < b for a, b in span.fragments for c, d in near):
            written += span.fragments
            yield span


def _whole(parts: Sequence[Candidate]) -> Item:
    if len(parts) > 1:
        return Candidate.of(parts)
    mention = parts[0].mention or ""
    return Rejection("a numbered part has no other", mention, (Attempt(parts[0].label, mention),))
