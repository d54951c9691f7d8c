import re
from collections.abc import Sequence

from ..corpora import Query, Span
from ..grounders import Candidate
from .base import ENGLISH_LIST_RULE, LIST_RULE, Format, Item, Parsed, Rejection, written_at
from .excerpts import lines_of, stripped
from .registry import register_format

_NOTHING = "None"
_ANY_LABEL = r"[^;:\n]{1,60}"


@register_format
class LabelledMentions(Format):
    """Pairs of a label and a mention on one line, as in InstructUIE (Wang et al. 2023)."""

    name = "instructuie"
    writes_gaps = True
    grounder = "ordered"

    def instruction(self, query: Query) -> str:
        return (
            "Responde solo con pares así: ETIQUETA: mención; ETIQUETA: mención. "
            f"{LIST_RULE} Si no hay, escribe {_NOTHING}."
        )

    def english_instruction(self, query: Query) -> str:
        return (
            "Answer only with pairs like this: LABEL: mention; LABEL: mention. "
            f"{ENGLISH_LIST_RULE} If there is none, write {_NOTHING}."
        )

    def serialise(self, query: Query, spans: Sequence[Span]) -> str:
        """It has no escapes, so a mention that would be read as two pairs is left out."""
        pairs = []
        for span in spans:
            pair = f"{span.label}: {(mention := span.mention(query.text))}"
            if self.parse(query, pair).candidates == (Candidate(span.label, mention),):
                pairs.append(pair)
        return "; ".join(pairs) or _NOTHING

    def parse(self, query: Query, output: str) -> Parsed:
        if (answer := output.strip()) in (_NOTHING, ""):
            return Parsed()
        label = "|".join([*map(re.escape, sorted(query.labels, key=len, reverse=True)), _ANY_LABEL])
        items, end = list[Item](), 0
        # A semicolon with no label after it is the mention's own.
        for pair in re.split(rf";\s*(?=(?:{label}):)", answer.removesuffix(";")):
            end = output.index(pair, end) + len(pair)
            if found := re.fullmatch(rf"({label}):(.*)", pair, re.DOTALL):
                item = Candidate(found[1].strip(), found[2].strip())
                items.append(written_at(item, end - len(pair), end))
            else:
                items.append(Rejection("no label before a colon", pair))
        is_valid = all(isinstance(item, Candidate) for item in items)
        return Parsed.from_items(query, items, syntax_valid=is_valid)

    def salvage(self, query: Query, answer: str) -> Parsed:
        """Pairs may also stand on lines of their own, among prose."""
        whole = self.parse(query, answer)
        if whole.fully_parsed and all((c.mention or "") in query.text for c in whole.candidates):
            return whole
        lines = (stripped(line.text, line.start, " -•.\r") for line in lines_of(answer))
        parses = (self.parse(query, line.text).out_of(line) for line in lines)
        found = tuple(candidate for parsed in parses for candidate in parsed.candidates)
        return Parsed(found) if found else whole
