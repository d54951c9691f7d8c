from collections.abc import Sequence

from ..corpora import Query
from .base import ENGLISH_LIST_RULE, LIST_RULE
from .line_family import LineFormat
from .registry import register_format


@register_format
class MentionLines(LineFormat):
    """One line a span: the mention, and its label in parentheses."""

    name = "lines"
    writes_gaps = True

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

    def split(self, line: str, labels: Sequence[str]) -> tuple[str, str] | str:
        # A label may have parentheses of its own.
        if fitting := [label for label in labels if line.endswith(self.ending(label))]:
            label = max(fitting, key=len)
            return line.removesuffix(self.ending(label)), label
        mention, opening, rest = line.rpartition(" (")
        return (mention, rest[:-1]) if opening and rest.endswith(")") else _fault_of(line)


def _fault_of(line: str) -> str:
    before, closing, after = line.rpartition(")")
    if not closing or "(" not in before:
        return "no label in parentheses"
    if after:
        return "spaces after the label" if after.isspace() else "text after the parentheses"
    return "no space before the label" if before.rpartition("(")[0] else "no mention"
