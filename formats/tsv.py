from collections.abc import Sequence

from ..corpora import Query
from .base import ENGLISH_LIST_RULE, LIST_RULE
from .line_family import LineFormat
from .registry import register_format


@register_format
class MentionTsv(LineFormat):
    """One line a span: the mention, a tab, the label."""

    name = "tsv"
    writes_gaps = True

    def instruction(self, query: Query) -> str:
        return (
            "Responde solo con una línea por mención: mención\tETIQUETA, con un tabulador. "
            f"{LIST_RULE} Si no hay, no escribas nada."
        )

    def english_instruction(self, query: Query) -> str:
        return (
            "Answer only with a line for each mention: mention\tLABEL, with a tab. "
            f"{ENGLISH_LIST_RULE} If there is none, write nothing."
        )

    def ending(self, label: str) -> str:
        return f"\t{label}"

    def split(self, line: str, labels: Sequence[str]) -> tuple[str, str] | str:
        cells = line.split("\t")
        return (cells[0], cells[1]) if len(cells) == 2 else "not two fields"
