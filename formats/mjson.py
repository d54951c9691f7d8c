from typing import Any, ClassVar

from ..corpora import Query, Span
from ..grounders import Candidate
from .forward import ForwardList
from .json_family import JsonFormat
from .registry import register_format


@register_format
class MentionJson(JsonFormat):
    """A JSON list of mentions and labels."""

    name = "mjson"
    writes_gaps = True
    grounder = "count-matched"
    fields: ClassVar = {"text": str, "label": str}

    def instruction(self, query: Query) -> str:
        return self.request()

    def english_instruction(self, query: Query) -> str:
        return self.english_request()

    def item(self, query: Query, span: Span) -> dict[str, Any]:
        return {"text": span.mention(query.text), "label": span.label}

    def candidate(self, query: Query, item: dict[str, Any]) -> Candidate:
        return Candidate(item["label"], item["text"])

    def forward_grammar(self, query: Query) -> ForwardList:
        return self.forward_list(query, "}")
