"""JSON and Python literals in an answer. They are parsed, and never run."""

import ast
import json
import re
import warnings
from collections.abc import Collection, Iterator
from typing import Any, NoReturn

from ..corpora import Query
from ..grounders import Candidate

QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_STRING = re.compile(QUOTED)
_NEXT_BRACE = re.compile(r"""(?:[^"{}]++|"(?:[^"\\]++|\\.)*+")*+[{}]""")
_VALUE = rf"(?:{QUOTED}|[0-9]{{1,12}})"
_TUPLE = re.compile(rf"[(\[]\s*({_VALUE}(?:\s*,\s*{_VALUE}){{1,3}})[\s,]*[)\]]")


def read_json(output: str, **options: Any) -> Any:
    """Raises ValueError for all that is not one JSON value."""
    try:
        return json.loads(output, parse_constant=_refuse_constant, **options)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def read_literal(text: str) -> Any:
    """JSON or a Python literal, which is parsed and never run. None if it is neither."""
    try:
        return read_json(text)
    except ValueError:
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None


class Strings:
    """The quoted strings of an answer, which are found in the order in which they were parsed."""

    def __init__(self, query: Query, answer: str, start: int = 0) -> None:
        self._left = _STRING.finditer(answer, start) if query.positions else ()

    def next(self, value: object) -> tuple[tuple[int, int], ...]:
        """The stretch of the next that has this value, with its quotation marks."""
        for found in self._left if isinstance(value, str) else ():
            if value == (read_literal(found[0]) if "\\" in found[0] else found[0][1:-1]):
                return (found.span(),)
        return ()


def read_json_with_objects(output: str) -> tuple[Any, dict[int, tuple[int, int]]]:
    """Also the stretch of each object, by its `id`."""
    objects: list[Any] = []
    value = read_json(output, object_hook=lambda own: objects.append(own) or own)
    stretches, opened, at = [], [], 0
    while brace := _NEXT_BRACE.match(output, at):
        at = brace.end()
        if output[at - 1] == "{":
            opened.append(at - 1)
        else:
            stretches.append((opened.pop(), at))
    return value, dict(zip(map(id, objects), stretches, strict=True))


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


def tuples_in(
    answer: str, labels: Collection[str], supplies: Collection[str]
) -> Iterator[Candidate]:
    """Items such as ("Oslo", "LOC"), in either order, with the numbers that a format `supplies`."""
    if {*supplies} - {"mention", "offsets", "occurrence"}:
        return
    wanted = 2 * ("offsets" in supplies) + ("occurrence" in supplies)
    for found in _TUPLE.finditer(answer):
        values = read_literal(f"[{found[1]}]") or []
        words = [value.strip() for value in values if isinstance(value, str)]
        numbers = [value for value in values if isinstance(value, int)]
        if len(words) == 2 and wanted in (0, len(numbers)):
            mention, label = words[::-1] if words[0] in labels and words[1] not in labels else words
            offsets = (numbers[0], numbers[1]) if wanted == 2 else None
            number, at = numbers[0] if wanted == 1 else None, (found.span(1),)
            yield Candidate(label, mention, offsets, number, position_in_output=at)
