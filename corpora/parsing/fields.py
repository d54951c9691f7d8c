"""The fields of a JSON record, by whichever of their usual names it has."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from ..errors import QuotingError, SpanrefError

HALF_A_PAIR = re.compile("[\ud800-\udfff]")
_KINDS = {str: "a string", int: "a whole number", list: "a list"}


@lru_cache(1024)
def plain_name(name: str) -> str:
    return re.sub("[ -]", "_", name.strip().lower())


class Fields:
    """Finds a record's fields by their roles.

    `declared` names replace the `usual` ones, and their dots reach into objects and lists.
    """

    def __init__(
        self, usual: Mapping[str, Sequence[str]], declared: Mapping[str, str] | None = None
    ) -> None:
        self._usual, self.declared = usual, declared or {}
        self.reached: set[str] = set()  # The declared roles that some record had.
        self._keys: dict[tuple[str, ...], list[str]] = {}

    def keys(self, record: Iterable[str], role: str) -> list[str]:
        """The record's keys that are usual names for `role`, the most usual first."""
        if (shape := (role, *record)) not in self._keys:
            plain = {plain_name(key): key for key in shape[1:]}
            self._keys[shape] = [plain[name] for name in self._usual[role] if name in plain]
        return self._keys[shape]

    def find(self, record: Mapping[str, Any], role: str) -> Any:
        """None if it is absent."""
        if role in self.declared:
            for value in _reach(record, self.declared[role]):
                self.reached.add(role)
                return value
            return None
        if (value := record.get(self._usual[role][0])) is not None:
            return value
        for key in self.keys(record, role):
            if record[key] is not None:
                return record[key]
        return None

    def has(self, record: Mapping[str, Any], role: str) -> bool:
        """Whether a declared field is there, even as null."""
        return bool(_reach(record, self.declared[role]))

    def required(self, record: Mapping[str, Any], role: str, kind: type, place: str) -> Any:
        if (value := self.find(record, role)) is None and self._name(role) not in record:
            raise self.missing(record, role, place)
        return self.typed(value, role, kind, place)

    def optional(self, record: Mapping[str, Any], role: str, kind: type, place: str) -> Any:
        value = self.find(record, role)
        return None if value is None else self.typed(value, role, kind, place)

    def typed(self, value: Any, role: str, kind: type, place: str) -> Any:
        if type(value) is kind and (kind is not str or value.isascii()):
            return value
        # A data frame writes 4 as 4.0.
        value = int(value) if type(value) is float and value.is_integer() else value
        value = str(value) if role == "id" and type(value) is int else value
        if type(value) is not kind:
            raise SpanrefError(f"{place}: {self._name(role)!r} must be {_KINDS[kind]}")
        if role in ("id", "label") and HALF_A_PAIR.search(str(value)):
            raise SpanrefError(f"{place}: {self._name(role)!r} has half a surrogate pair")
        return value

    def missing(self, record: Mapping[str, Any], role: str, place: str) -> SpanrefError:
        message = f"{place}: {self._name(role)!r} is missing"
        present = [key for key, value in record.items() if value is not None]
        return QuotingError(f"{message}; found {', '.join(present) or 'no key'}", message)

    def _name(self, role: str) -> str:
        return self.declared.get(role) or self._usual[role][0]


def at_path(record: Any, dotted: str) -> Any:
    """What the dots reach in its objects and lists, or None."""
    return next(iter(_reach(record, dotted)), None) if isinstance(record, dict) else None


def _reach(record: Any, name: str) -> list[Any]:
    for step in [name] if name in record else name.split("."):
        try:
            record = record[int(step) if isinstance(record, list) else step]
        except (KeyError, IndexError, TypeError, ValueError):
            return []
    return [record]
