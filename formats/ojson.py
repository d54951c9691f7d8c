from typing import Any, ClassVar

from ..corpora import Query, Span
from ..corpora.parsing.discontinuous import are_fragments, cut_to_fit
from ..grounders import Candidate
from .base import Item, quoting
from .gap_marks import pieces_of
from .json_family import JsonFormat
from .registry import register_format


@register_format
class OffsetJson(JsonFormat):
    """A JSON list of mentions with their character offsets."""

    name = "ojson"
    writes_gaps = True
    grounder = "offset"
    supplies = frozenset({"mention", "offsets"})
    fields: ClassVar = {"start": int, "end": int, "text": str, "label": str}

    def instruction(self, query: Query) -> str:
        start, end = map(self.key, ("start", "end"))
        return f"{self.request()} {start} y {end} son sus posiciones en el texto."

    def english_instruction(self, query: Query) -> str:
        start, end = map(self.key, ("start", "end"))
        return f"{self.english_request()} {start} and {end} are its positions in the text."

    def gap_instruction(self, *, in_english: bool) -> str:
        more = "Then add" if in_english else "Añade entonces"
        return f'{super().gap_instruction(in_english=in_english)} {more} "fragments":[[N,N],[N,N]].'

    def item(self, query: Query, span: Span) -> dict[str, Any]:
        mention = span.mention(query.text)
        item = {"start": span.start, "end": span.end, "text": mention, "label": span.label}
        return item | {"fragments": span.fragments} if span.has_gaps else item

    def candidate(self, query: Query, item: dict[str, Any]) -> Item:
        label, mention, ranges = item["label"], item["text"], item.get("fragments")
        if not (query.gaps and ranges):
            return Candidate(label, mention, offsets=(item["start"], item["end"]))
        if not are_fragments(ranges):
            return quoting("fragments are not pairs of numbers", item)
        fragments = [(start, end) for start, end in ranges]
        pieces = cut_to_fit(mention, fragments) or pieces_of(mention)
        if len(pieces) != len(fragments):
            return quoting("its text and its fragments differ in number", item)
        parts = sorted(zip(fragments, pieces, strict=True))
        return Candidate.of([Candidate(label, piece, offsets=at) for at, piece in parts])


@register_format
class ExplicitOffsetJson(OffsetJson):
    """As ojson, with an instruction that says how offsets are counted."""

    name = "ojson-explicit"
    writes_gaps = True

    def instruction(self, query: Query) -> str:
        return (
            f"{super().instruction(query)} Se cuentan desde cero, en caracteres Unicode; "
            f"{self.key('start')} se incluye y {self.key('end')} se excluye."
        )

    def english_instruction(self, query: Query) -> str:
        return (
            f"{super().english_instruction(query)} They count Unicode characters from zero; "
            f"{self.key('start')} is included and {self.key('end')} is excluded."
        )
