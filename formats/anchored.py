import re
from dataclasses import replace

from ..corpora import Query, Span
from ..grounders import Candidate
from .base import ENGLISH_LIST_RULE, LIST_RULE
from .contexts import shortest_context
from .forward import ForwardList, Listed
from .line_family import escape, unescape
from .registry import register_format
from .tsv import MentionTsv

_SIDE = r"((?:[^~\\]|\\.)*)"
_CONTEXT = re.compile(rf"{_SIDE}~{_SIDE}", re.DOTALL)


@register_format
class AnchoredMentions(MentionTsv):
    """One line a span: the mention, the label and, if the mention repeats, the words beside it."""

    name = "anchored"
    writes_gaps = True
    grounder = "context"
    supplies = frozenset({"mention", "before", "after"})
    reference_grammar = r"/\t([^\t\n\r\\~]|\\[tnr\\~])*~([^\t\n\r\\~]|\\[tnr\\~])*/?"

    def __init__(self, words: int | None = None) -> None:
        """`words` is the most that a context may have. By default it has as many as it needs."""
        if words is not None and words < 0:
            raise ValueError("words cannot be negative")
        self.words = words

    def instruction(self, query: Query) -> str:
        return (
            "Responde solo con una línea por mención: mención\tETIQUETA, con un tabulador. Si "
            "aparece más de una vez en el texto, añade otro tabulador y las mínimas palabras "
            f"vecinas que la distingan, con ~ en su lugar: antes ~ después. {LIST_RULE} "
            "Si no hay, no escribas nada."
        )

    def english_instruction(self, query: Query) -> str:
        return (
            "Answer only with a line for each mention: mention\tLABEL, with a tab. If it occurs "
            "more than once in the text, add another tab and the fewest neighbouring words that "
            f"single it out, with ~ in its place: before ~ after. {ENGLISH_LIST_RULE} "
            "If there is none, write nothing."
        )

    def reference(self, query: Query, span: Span) -> str:
        if span.has_gaps:
            return ""
        sides = shortest_context(query.text, span.start, span.end, self.words)
        written = (escape(side).replace("~", r"\~") for side in sides)
        return "\t" + "~".join(written) if any(sides) else ""

    def forward_grammar(self, query: Query) -> ForwardList:
        return replace(super().forward_grammar(query), admits=Listed.is_free)

    def item(self, line: str, query: Query) -> Candidate | str:
        cells = line.split("\t")
        if len(cells) not in (2, 3):
            return "not two or three fields"
        # A context that lacks its ~ is a miscopy, which leaves the place to the order.
        sides = len(cells) == 3 and _CONTEXT.fullmatch(cells[2])
        before, after = map(_unescape_side, sides.groups()) if sides else ("", "")
        return Candidate(cells[1], unescape(cells[0]), fields={"before": before, "after": after})


def _unescape_side(side: str) -> str:
    return re.sub(r"\\.", lambda found: "~" if found[0] == r"\~" else unescape(found[0]), side)
