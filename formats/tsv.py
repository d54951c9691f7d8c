import re
from collections.abc import Sequence

from ..corpora import Query, Span
from ..grounders import Candidate
from .base import LIST_RULE, Format, Parsed
from .registry import register_format

_ESCAPES = {"\t": r"\t", "\n": r"\n", "\r": r"\r", "\\": r"\\"}
_ESCAPE = str.maketrans(_ESCAPES)
_UNESCAPE = {escaped: plain for plain, escaped in _ESCAPES.items()}


@register_format
class MentionTsv(Format):
    """One line a span: the mention, a tab, the label."""

    name = "tsv"
    grounder = "count-matched"

    def instruction(self, query: Query) -> str:
        return (
            "Responde solo con una línea por mención: mención\tETIQUETA, con un tabulador. "
            f"{LIST_RULE} Si no hay, no escribas nada."
        )

    def serialise(self, query: Query, spans: Sequence[Span]) -> str:
        return "\n".join(
            f"{query.text[start:end].translate(_ESCAPE)}\t{label}" for start, end, label in spans
        )

    def parse(self, query: Query, output: str) -> Parsed:
        rows = [line.removesuffix("\r").split("\t") for line in output.split("\n") if line.strip()]
        items = (
            Candidate(row[1], _unescape(row[0])) if len(row) == 2 else "not two fields"
            for row in rows
        )
        return Parsed.from_items(query, items, syntax_valid=all(len(row) == 2 for row in rows))


def _unescape(cell: str) -> str:
    return re.sub(r"\\[tnr\\]", lambda match: _UNESCAPE[match[0]], cell)
