"""What the JSON formats share, and most of all those of the shape {"entities":[…]}."""

import json
import re
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from ..corpora import Query, Span
from ..grounders import Candidate
from .base import ENGLISH_LIST_RULE, LIST_RULE, Format, Item, Parsed, quoting
from .forward import ForwardList, Part
from .grammar import NUMBER, any_of, lark, literal, separated, substring
from .literals import QUOTED, read_json, read_literal

_FLAT_OBJECT = re.compile(rf"""\{{(?:{QUOTED}|[^{{}}"'])*+\}}""")
_EMPTY_LIST = re.compile(r"\[\s*\]")


def invalid(error: ValueError) -> Parsed:
    return Parsed(syntax_valid=False, shape_valid=False, fault=str(error))


def json_instruction(item: str) -> str:
    return f'Responde solo con JSON: {{"entities":[{item}]}}. {LIST_RULE} La lista puede ir vacía.'


def english_json_instruction(item: str) -> str:
    return (
        f'Answer only with JSON: {{"entities":[{item}]}}. {ENGLISH_LIST_RULE} '
        "The list may be empty."
    )


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def escape(text: str) -> str:
    return compact(text)[1:-1]


def mention_terminal(query: Query, constraint: str) -> str:
    """Defines MENTION, the inside of a JSON string."""
    if constraint == "source":
        return f"MENTION: {substring(query.text, escape)}"
    return r'MENTION: /([^"\\\x00-\x1f]|\\["\\bfnrt]|\\u00[01][0-9a-f])+/'


def forward_entities(query: Query, after_label: str) -> ForwardList:
    """For items that open with their text and their label."""
    return ForwardList(
        query,
        [Part('{"entities":[', query.labels)],
        separator=",",
        escape=escape,
        ending=lambda label: f'","label":{compact(label)}{after_label}',
        item_opening='{"text":"',
        closing="]}",
    )


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    keys = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **keys}


class JsonFormat(Format):
    fields: ClassVar[dict[str, type]]

    @abstractmethod
    def item(self, query: Query, span: Span) -> dict[str, Any] | None:
        """The JSON object for a span, or None if the format cannot express it."""

    @abstractmethod
    def candidate(self, query: Query, item: dict[str, Any]) -> Candidate:
        """The candidate for an object whose `fields` have been checked."""

    def serialise(self, query: Query, spans: Sequence[Span]) -> str:
        items = [item for span in spans if (item := self.item(query, span)) is not None]
        return compact({"entities": items})

    def parse(self, query: Query, output: str) -> Parsed:
        try:
            value = read_json(output)
        except ValueError as error:
            return invalid(error)
        if not isinstance(value, dict) or not isinstance(value.get("entities"), list):
            return Parsed(shape_valid=False)
        return Parsed.from_items(query, (self._read(query, item) for item in value["entities"]))

    def salvage(self, query: Query, answer: str) -> Parsed:
        """Each complete object that has one of the fields is an item, whatever is around it."""
        if (whole := self.parse(query, answer)).fully_parsed:
            return whole
        objects = (read_literal(match[0]) for match in _FLAT_OBJECT.finditer(answer))
        items = [
            self._read(query, {k: v.strip() if isinstance(v, str) else v for k, v in item.items()})
            for item in objects
            if isinstance(item, dict) and item.keys() & self.fields.keys()
        ]
        found = Parsed.from_items(query, items)
        is_a_list = items or (_EMPTY_LIST.search(answer) and not whole.shape_valid)
        return found if is_a_list and len(found.candidates) >= len(whole.candidates) else whole

    def grammar(self, query: Query, constraint: str) -> str:
        item, terminals = self.item_grammar(query, constraint)
        answer = " ".join([literal('{"entities":['), separated("item", ","), literal("]}")])
        return lark(answer, f"item: {item}", *terminals)

    def item_grammar(self, query: Query, constraint: str) -> tuple[str, list[str]]:
        """An item, and the terminals that it uses."""
        values = {"text": r'"\"" MENTION "\""', "label": any_of(map(compact, query.labels))}
        members = (
            f"{literal(compact(key) + ':')} {values.get(key, NUMBER)}" for key in self.fields
        )
        return f""" "{{" {' "," '.join(members)} "}}" """, [mention_terminal(query, constraint)]

    def json_schema(self, query: Query) -> dict[str, Any]:
        values = {
            "text": {"type": "string", "minLength": 1},
            "label": {"type": "string", "enum": list(query.labels)},
        }
        item = object_schema({key: values.get(key, {"type": "integer"}) for key in self.fields})
        return object_schema({"entities": {"type": "array", "items": item}})

    def _read(self, query: Query, item: object) -> Item:
        if not isinstance(item, dict):
            return quoting("item is not an object", item)
        for key, kind in self.fields.items():
            if key not in item:
                return quoting(f"no {key} field", item)
            # Not isinstance: False would pass for the offset 0.
            if type(item[key]) is not kind:
                return quoting(f"{key} has the wrong type", item)
        return self.candidate(query, item)
