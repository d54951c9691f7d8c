import re

from ..corpora import Query
from .inline_family import ENGLISH_COPY_RULE, NestedFormat
from .registry import register_format


@register_format
class NestedTags(NestedFormat):
    """A copy of the text with plain tags around each span."""

    name = "tags"
    special = "<"
    marker = r"(?:</|(?P<opening><))(?P<label>\w[^<>\n]*)>"

    def instruction(self, query: Query) -> str:
        return (
            "Responde solo con una copia exacta del texto, marcando así cada mención: "
            "<ETIQUETA>mención</ETIQUETA>."
        )

    def english_instruction(self, query: Query) -> str:
        return f"{ENGLISH_COPY_RULE} <LABEL>mention</LABEL>."

    def markers(self, label: str, number: str) -> tuple[str, str]:
        return f"<{label}>", f"</{label}>"

    def label(self, query: Query, opening: re.Match[str], closing: re.Match[str]) -> str | None:
        return opening["label"] if opening["label"] == closing["label"] else None
