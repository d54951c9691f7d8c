"""What the formats of the shape {"entities":[…]} share."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NoReturn

from ..corpora import Query, Span
from ..grounders import Candidate
from .base import LIST_RULE, Format, Parsed


def json_instruction(item: str) -> str:
    return f'Responde solo con JSON: {{"entities":[{item}]}}. {LIST_RULE} La lista puede ir vacía.'


class JsonFormat(Format):
    fields: ClassVar[dict[str, type]]

    @abstractmethod
    def item(self, query: Query, span: Span) -> dict[str, Any] | None:
        """The JSON object for a span, or None if the format cannot express it."""

    @abstractmethod
    def candidate(self, item: dict[str, Any]) -> Candidate:
        """The candidate for an object whose `fields` have been checked."""

    def serialise(self, query: Query, spans: Sequence[Span]) -> str:
        items = [item for span in spans if (item := self.item(query, span)) is not None]
        return json.dumps({"entities": items}, ensure_ascii=False, separators=(",", ":"))

    def parse(self, query: Query, output: str) -> Parsed:
        try:
            value = json.loads(output, parse_constant=_refuse_constant)
        except (ValueError, RecursionError):
            return Parsed(syntax_valid=False, shape_valid=False)
        if not isinstance(value, dict) or not isinstance(value.get("entities"), list):
            return Parsed(shape_valid=False)
        return Parsed.from_items(query, map(self._read_item, value["entities"]))

    def _read_item(self, item: object) -> Candidate | str:
        if not isinstance(item, dict):
            return "item is not an object"
        for key, kind in self.fields.items():
            if key not in item:
                return f"no {key} field"
            # Not isinstance: False would pass for the offset 0.
            if type(item[key]) is not kind:
                return f"{key} has the wrong type"
        return self.candidate(item)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")
