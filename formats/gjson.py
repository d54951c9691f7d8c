import re
from collections.abc import Iterator, Sequence
from typing import Any

from ..corpora import Query, Span
from ..grounders import Candidate
from .base import ENGLISH_LIST_RULE, LIST_RULE, Format, Parsed
from .forward import ForwardList, Part
from .grammar import lark, literal, separated
from .json_family import compact, escape, invalid, mention_terminal, object_schema
from .literals import QUOTED, Strings, read_json, read_literal
from .registry import register_format

_GROUP = re.compile(rf"({QUOTED})\s*:\s*\[((?:\s*(?:{QUOTED})\s*,?)*+)")


@register_format
class GroupedJson(Format):
    """A JSON object with a list of mentions for each label."""

    name = "gjson"
    writes_gaps = True
    grounder = "count-matched"

    def instruction(self, query: Query) -> str:
        return (
            'Responde solo con JSON, con una lista por etiqueta: {"ETIQUETA":["mención"]}. '
            f"{LIST_RULE} Una lista puede ir vacía."
        )

    def english_instruction(self, query: Query) -> str:
        return (
            'Answer only with JSON, with a list for each label: {"LABEL":["mention"]}. '
            f"{ENGLISH_LIST_RULE} A list may be empty."
        )

    def serialise(self, query: Query, spans: Sequence[Span]) -> str:
        groups: dict[str, list[str]] = {label: [] for label in query.labels}
        for span in spans:
            groups[span.label].append(span.mention(query.text))
        return compact(groups)

    def place_in_output(self, query: Query, span: Span) -> tuple[int, ...]:
        return query.labels.index(span.label), *super().place_in_output(query, span)

    def parse(self, query: Query, output: str) -> Parsed:
        try:
            # As pairs, because a dictionary would lose all but the last list of a repeated label.
            groups = read_json(output, object_pairs_hook=tuple)
        except ValueError as error:
            return invalid(error)
        if not isinstance(groups, tuple):
            return Parsed(shape_valid=False)
        strings, items = Strings(query, output), []
        for label, mentions in groups:
            strings.next(label)
            items += _items(label, mentions, strings)
        return Parsed.from_items(query, items)

    def salvage(self, query: Query, answer: str) -> Parsed:
        if not (groups := [*_GROUP.finditer(answer)]):
            return self.parse(query, answer)
        items = []
        for group in groups:
            label, mentions = str(read_literal(group[1])).strip(), re.findall(QUOTED, group[2])
            items += _items(
                label, [*map(read_literal, mentions)], Strings(query, answer, group.start(2))
            )
        return Parsed.from_items(query, items)

    def grammar(self, query: Query, constraint: str) -> str:
        mentions = separated(r'"\"" MENTION "\""', ",")
        groups = (f'{literal(compact(label) + ":[")} {mentions} "]"' for label in query.labels)
        answer = f""" "{{" {' "," '.join(groups)} "}}" """
        return lark(answer, mention_terminal(query, constraint))

    def forward_grammar(self, query: Query) -> ForwardList:
        parts = [
            Part(f"{'],' if number else '{'}{compact(label)}:[", [label])
            for number, label in enumerate(query.labels)
        ]
        return ForwardList(
            query, parts, ",", escape, lambda label: '"', item_opening='"', closing="]}"
        )

    def json_schema(self, query: Query) -> dict[str, Any]:
        mentions = {"type": "array", "items": {"type": "string", "minLength": 1}}
        return object_schema(dict.fromkeys(query.labels, mentions))


def _items(label: str, mentions: object, strings: Strings) -> Iterator[Candidate | str]:
    if not isinstance(mentions, list):
        yield "a label's value is not a list"
        return
    for mention in mentions:
        if isinstance(mention, str):
            yield Candidate(label, mention, position_in_output=strings.next(mention))
        else:
            yield "mention is not a string"
