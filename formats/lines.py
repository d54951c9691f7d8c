from collections.abc import Sequence

from ..corpora import Query
from .base import ENGLISH_LIST_RULE, LIST_RULE
from .line_family import LineFormat
from .registry import register_format


@register_format
class MentionLines(LineFormat):
    """One line a span: the mention, and its label in parentheses."""

    name = "lines"
    bad_line = "no label in parentheses"

    def instruction(self, query: Query) -> str:
        return (
            f"Responde solo con una línea por mención: mención (ETIQUETA). {LIST_RULE} "
            "Si no hay, no escribas nada."
        )

    def english_instruction(self, query: Query) -> str:
        return (
            f"Answer only with a line for each mention: mention (LABEL). {ENGLISH_LIST_RULE} "
            "If there is none, write nothing."
        )

    def ending(self, label: str) -> str:
        return f" ({label})"

    def split(self, line: str, labels: Sequence[str]) -> tuple[str, str] | None:
        # A label may have parentheses of its own.
        if fitting := [label for label in labels if line.endswith(self.ending(label))]:
            label = max(fitting, key=len)
            return line.removesuffix(self.ending(label)), label
        mention, opening, rest = line.rpartition(" (")
        return (mention, rest[:-1]) if opening and rest.endswith(")") else None
