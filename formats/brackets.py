import re

from ..corpora import Query
from .inline_family import ENGLISH_COPY_RULE, NestedFormat
from .registry import register_format


@register_format
class Brackets(NestedFormat):
    """A copy of the text with each span and its label in brackets."""

    name = "brackets"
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

    def markers(self, label: str, number: str) -> tuple[str, str]:
        return "[", f" | {label}]"

    def label(self, query: Query, opening: re.Match[str], closing: re.Match[str]) -> str:
        return closing["label"]
