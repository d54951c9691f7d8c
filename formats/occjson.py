from typing import Any, ClassVar

from ..corpora import Query, Span
from ..grounders import Candidate
from ..grounders.base import occurrences
from .json_family import JsonFormat, json_instruction
from .registry import register_format


@register_format
class OccurrenceJson(JsonFormat):
    """A JSON list of mentions, each with the number of its occurrence."""

    name = "occjson"
    grounder = "occurrence"
    supplies = frozenset({"mention", "occurrence"})
    fields: ClassVar = {"text": str, "label": str, "occurrence": int}

    def instruction(self, query: Query) -> str:
        item = '{"text":"mención","label":"ETIQUETA","occurrence":N}'
        return f"{json_instruction(item)} occurrence numera desde cero sus apariciones exactas."

    def item(self, query: Query, span: Span) -> dict[str, Any] | None:
        mention = query.text[span.start : span.end]
        for number, (start, _) in enumerate(occurrences(query.text, mention)):
            if start == span.start:
                return {"text": mention, "label": span.label, "occurrence": number}
        # The span overlaps an earlier occurrence of its own text, so it has no number.
        return None

    def candidate(self, item: dict[str, Any]) -> Candidate:
        return Candidate(item["label"], item["text"], occurrence=item["occurrence"])
