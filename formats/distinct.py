from collections.abc import Sequence
from dataclasses import replace

from ..corpora import Query, Span
from .forward import ForwardList, Listed
from .registry import register_format
from .tsv import MentionTsv


@register_format
class DistinctMentions(MentionTsv):
    """As `tsv`, but with each different mention once, however often it occurs."""

    name = "distinct"
    writes_gaps = True
    grounder = "longest-first"

    def instruction(self, query: Query) -> str:
        return (
            "Responde solo con una línea por mención: mención\tETIQUETA, con un tabulador. "
            "Copia cada mención tal cual, en orden, una sola vez. Si no hay, no escribas nada."
        )

    def english_instruction(self, query: Query) -> str:
        return (
            "Answer only with a line for each mention: mention\tLABEL, with a tab. "
            "Copy each mention exactly, in order, only once. If there is none, write nothing."
        )

    def serialise(self, query: Query, spans: Sequence[Span]) -> str:
        firsts: dict[tuple[str, str], Span] = {}
        for span in spans:
            firsts.setdefault((span.mention(query.text), span.label), span)
        return super().serialise(query, list(firsts.values()))

    def forward_grammar(self, query: Query) -> ForwardList:
        return replace(super().forward_grammar(query), admits=Listed.is_new, in_order=False)
