from typing import Any, ClassVar

from ..corpora import Query, Span
from ..grounders import Candidate
from .json_family import JsonFormat
from .registry import register_format


@register_format
class OffsetJson(JsonFormat):
    """A JSON list of mentions with their character offsets."""

    name = "ojson"
    grounder = "offset"
    supplies = frozenset({"mention", "offsets"})
    fields: ClassVar = {"start": int, "end": int, "text": str, "label": str}

    def instruction(self, query: Query) -> str:
        start, end = map(self.key, ("start", "end"))
        return f"{self.request()} {start} y {end} son sus posiciones en el texto."

    def english_instruction(self, query: Query) -> str:
        start, end = map(self.key, ("start", "end"))
        return f"{self.english_request()} {start} and {end} are its positions in the text."

    def item(self, query: Query, span: Span) -> dict[str, Any]:
        mention = span.mention(query.text)
        return {"start": span.start, "end": span.end, "text": mention, "label": span.label}

    def candidate(self, query: Query, item: dict[str, Any]) -> Candidate:
        return Candidate(item["label"], item["text"], offsets=(item["start"], item["end"]))


@register_format
class ExplicitOffsetJson(OffsetJson):
    """As ojson, with an instruction that says how offsets are counted."""

    name = "ojson-explicit"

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
