import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..corpora import Query, Span
from ..grounders import Candidate
from .base import ENGLISH_LIST_RULE, LIST_RULE, Format, Parsed, quoting
from .grammar import lark, separated
from .json_family import invalid, mention_terminal
from .literals import QUOTED, Strings, read_json, read_literal
from .registry import register_format

_LIST = re.compile(rf"\[((?:\s*(?:{QUOTED})\s*,?)*+)")


@register_format
class ListForEachLabel(Format):
    """A JSON list of mentions for each label in turn, as in UniversalNER (Zhou et al. 2024)."""

    name = "uniner"
    writes_gaps = True
    grounder = "ordered"

    def instruction(self, query: Query) -> str:
        return (
            f"¿Qué menciones de {query.labels[0]} hay en el texto? Responde solo con una lista "
            f'JSON: ["mención"]. {LIST_RULE} La lista puede ir vacía.'
        )

    def english_instruction(self, query: Query) -> str:
        return (
            f"Which mentions of {query.labels[0]} does the text have? Answer only with a JSON "
            f'list: ["mention"]. {ENGLISH_LIST_RULE} The list may be empty.'
        )

    def queries(self, stretch: Query) -> list[Query]:
        return [replace(stretch, labels=(label,)) for label in stretch.labels]

    def serialise(self, query: Query, spans: Sequence[Span]) -> str:
        return json.dumps([span.mention(query.text) for span in spans], ensure_ascii=False)

    def parse(self, query: Query, output: str) -> Parsed:
        try:
            mentions = read_json(output)
        except ValueError as error:
            return invalid(error)
        if not isinstance(mentions, list):
            return Parsed(shape_valid=False)
        return _parsed(query, mentions, Strings(query, output))

    def salvage(self, query: Query, answer: str) -> Parsed:
        """The complete strings of the first list that has any."""
        if not (lists := [*_LIST.finditer(answer)]):
            return self.parse(query, answer)
        first = next((own for own in lists if own[1]), lists[0])
        mentions = [*map(read_literal, re.findall(QUOTED, first[1]))]
        return _parsed(query, mentions, Strings(query, answer, first.start()))

    def grammar(self, query: Query, constraint: str) -> str:
        mentions = separated(r'"\"" MENTION "\""', ", ")
        return lark(f'"[" {mentions} "]"', mention_terminal(query, constraint))


def _parsed(query: Query, mentions: Sequence[Any], strings: Strings) -> Parsed:
    items = (
        Candidate(query.labels[0], own, position_in_output=strings.next(own))
        if isinstance(own, str)
        else quoting("item is not a string", own)
        for own in mentions
    )
    return Parsed.from_items(query, items)
