"""What the JSON formats share, and most of all those that are a list of objects."""

import json
import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, ClassVar

from ..corpora import Query, Span
from ..corpora.errors import unknown
from .base import ENGLISH_LIST_RULE, LIST_RULE, Format, Item, Parsed, quoting, written_at
from .forward import ForwardList, Part
from .grammar import NUMBER, any_of, lark, literal, separated, substring
from .literals import QUOTED, read_json, read_json_with_objects, read_literal

_FLAT_OBJECT = re.compile(rf"""\{{(?:{QUOTED}|[^{{}}"'])*+\}}""")
_EMPTY_LIST = re.compile(r"\[\s*\]")


def invalid(error: ValueError) -> Parsed:
    return Parsed(syntax_valid=False, shape_valid=False, fault=str(error))


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def escape(text: str) -> str:
    return compact(text)[1:-1]


def mention_terminal(query: Query, constraint: str) -> str:
    """Defines MENTION, the inside of a JSON string."""
    if constraint == "source":
        return f"MENTION: {substring(query.text, escape)}"
    return r'MENTION: /([^"\\\x00-\x1f]|\\["\\bfnrt]|\\u00[01][0-9a-f])+/'


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    keys = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **keys}


def _in_object(item: Item, output: str, start: int, end: int) -> Item:
    """Not in what closes it: that often shares a token with the start of the next."""
    return written_at(item, start, start + len(output[start:end].rstrip("}\"' \t\r\n")))


class JsonFormat(Format):
    """A list of objects under the key `wrapper`, or bare if that is empty.

    `keys` gives other names to its `fields`.
    """

    fields: ClassVar[dict[str, type]]
    # For a subclass whose own `__init__` sets neither.
    wrapper: str = "entities"
    keys: Mapping[str, str] = MappingProxyType({})

    def __init__(self, wrapper: str = "entities", keys: dict[str, str] | None = None) -> None:
        self.wrapper, self.keys = wrapper, keys or {}
        if strangers := self.keys.keys() - self.fields.keys():
            raise ValueError(f"keys: {unknown('field', min(strangers), self.fields)}")
        if len({*map(self.key, self.fields)}) < len(self.fields):
            raise ValueError("keys: two fields would have one name")

    def key(self, field: str) -> str:
        return self.keys.get(field, field)

    def member(self, field: str) -> str:
        """What stands before a field's value."""
        return f"{compact(self.key(field))}:"

    @property
    def brackets(self) -> tuple[str, str]:
        """What opens and what closes the list."""
        return (f"{{{compact(self.wrapper)}:[", "]}") if self.wrapper else ("[", "]")

    def request(self) -> str:
        """The start of the instruction."""
        example = self._example("mención", "ETIQUETA")
        return f"Responde solo con JSON: {example}. {LIST_RULE} La lista puede ir vacía."

    def english_request(self) -> str:
        example = self._example("mention", "LABEL")
        return f"Answer only with JSON: {example}. {ENGLISH_LIST_RULE} The list may be empty."

    def _example(self, mention: str, label: str) -> str:
        # Real numbers here would give away the counting rule that ojson-explicit adds.
        values = {"text": compact(mention), "label": compact(label)}
        item = ",".join(self.member(field) + values.get(field, "N") for field in self.fields)
        return f"{{{item}}}".join(self.brackets)

    def forward_list(self, query: Query, after_label: str) -> ForwardList:
        """For items that open with their text and their label."""
        return ForwardList(
            query,
            [Part(self.brackets[0], query.labels)],
            separator=",",
            escape=escape,
            ending=lambda label: f'",{self.member("label")}{compact(label)}{after_label}',
            item_opening=f'{{{self.member("text")}"',
            closing=self.brackets[1],
        )

    @abstractmethod
    def item(self, query: Query, span: Span) -> dict[str, Any] | None:
        """The JSON object for a span, or None if the format cannot express it."""

    @abstractmethod
    def candidate(self, query: Query, item: dict[str, Any]) -> Item:
        """The candidate for an object whose `fields` have been checked."""

    def serialise(self, query: Query, spans: Sequence[Span]) -> str:
        items = [item for span in spans if (item := self.item(query, span)) is not None]
        named = ({self.key(field): value for field, value in item.items()} for item in items)
        return ",".join(map(compact, named)).join(self.brackets)

    def parse(self, query: Query, output: str) -> Parsed:
        try:
            value, stretches = (
                read_json_with_objects(output) if query.positions else (read_json(output), {})
            )
        except ValueError as error:
            return invalid(error)
        if self.wrapper:
            value = value.get(self.wrapper) if isinstance(value, dict) else None
        if not isinstance(value, list):
            return Parsed(shape_valid=False)
        items = [self._read(query, item) for item in value]
        if stretches:
            places = (stretches.get(id(item), (0, 0)) for item in value)
            items = [_in_object(own, output, *at) for own, at in zip(items, places, strict=True)]
        return Parsed.from_items(query, items)

    def salvage(self, query: Query, answer: str) -> Parsed:
        """Each complete object that has one of the fields is an item, whatever is around it."""
        if (whole := self.parse(query, answer)).fully_parsed:
            return whole
        items = []
        for match in _FLAT_OBJECT.finditer(answer):
            item = read_literal(match[0])
            if isinstance(item, dict) and item.keys() & {*map(self.key, self.fields)}:
                item = {k: v.strip() if isinstance(v, str) else v for k, v in item.items()}
                items.append(_in_object(self._read(query, item), answer, *match.span()))
        found = Parsed.from_items(query, items)
        is_a_list = items or (_EMPTY_LIST.search(answer) and not whole.shape_valid)
        return found if is_a_list and len(found.candidates) >= len(whole.candidates) else whole

    def grammar(self, query: Query, constraint: str) -> str:
        item, terminals = self.item_grammar(query, constraint)
        answer = f" {separated('item', ',')} ".join(map(literal, self.brackets))
        return lark(answer, f"item: {item}", *terminals)

    def item_grammar(self, query: Query, constraint: str) -> tuple[str, list[str]]:
        """An item, and the terminals that it uses."""
        values = {"text": r'"\"" MENTION "\""', "label": any_of(map(compact, query.labels))}
        members = (f"{literal(self.member(key))} {values.get(key, NUMBER)}" for key in self.fields)
        return f""" "{{" {' "," '.join(members)} "}}" """, [mention_terminal(query, constraint)]

    def json_schema(self, query: Query) -> dict[str, Any]:
        values = {
            "text": {"type": "string", "minLength": 1},
            "label": {"type": "string", "enum": list(query.labels)},
        }
        item = object_schema({self.key(f): values.get(f, {"type": "integer"}) for f in self.fields})
        items = {"type": "array", "items": item}
        return object_schema({self.wrapper: items}) if self.wrapper else items

    def _read(self, query: Query, item: object) -> Item:
        if not isinstance(item, dict):
            return quoting("item is not an object", item)
        for field, kind in self.fields.items():
            if (key := self.key(field)) not in item:
                return quoting(f"no {key} field", item)
            # Not isinstance: False would pass for the offset 0.
            if type(item[key]) is not kind:
                return quoting(f"{key} has the wrong type", item)
        return self.candidate(query, item | {field: item[key] for field, key in self.keys.items()})
