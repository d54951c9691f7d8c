import re
from dataclasses import replace

from ..corpora import Query
from .inline_family import ENGLISH_COPY_RULE, NestedFormat
from .registry import register_format


@register_format
class GptNer(NestedFormat):
    """A copy of the text with @@ and ## around each span, asked once for each label."""

    name = "gpt-ner"
    special = "@#"
    marker = "(?P<opening>@@)|##"

    def instruction(self, query: Query) -> str:
        return (
            "Responde solo con una copia exacta del texto, marcando así cada mención: @@mención##."
        )

    def english_instruction(self, query: Query) -> str:
        return f"{ENGLISH_COPY_RULE} @@mention##."

    def queries(self, stretch: Query) -> list[Query]:
        return [replace(stretch, labels=(label,)) for label in stretch.labels]

    def markers(self, label: str, number: str) -> tuple[str, str]:
        return "@@", "##"

    def label(self, query: Query, opening: re.Match[str], closing: re.Match[str]) -> str:
        return query.labels[0]
