"""Text and JSON Lines from disk, with errors that name the place."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .errors import QuotingError, SpanrefError


def read_text(path: Path, *, keep_bom: bool = False) -> str:
    """Line ends are never translated. Source texts keep a byte-order mark: offsets count it."""
    try:
        return path.read_bytes().decode("utf-8" if keep_bom else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise SpanrefError(f"{path}: not UTF-8 (byte {error.start}). Save it as UTF-8.") from None
    except OSError as error:
        raise SpanrefError(f"{path}: {error.strerror}") from None


def read_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each non-blank line with its place. Not `splitlines`, which also cuts at U+2028."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            yield f"{path}, line {number}", line.removesuffix("\r")


def read_records(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for place, line in read_lines(path):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            reason = error.msg if isinstance(error, json.JSONDecodeError) else "too large or deep"
            raise SpanrefError(f"{place}: expected one JSON object a line ({reason})") from None
        if not isinstance(record, dict):
            raise SpanrefError(f"{place}: expected one JSON object a line")
        yield place, record


_KINDS = {str: "a string", int: "a whole number", list: "a list"}


def field(record: object, key: str, kind: type, place: str) -> Any:
    if not isinstance(record, dict):
        raise SpanrefError(f"{place}: expected an object with {key!r}")
    if key not in record:
        message = f"{place}: {key!r} is missing"
        raise QuotingError(f"{message}; found {', '.join(record) or 'no key'}", message)
    if type(record[key]) is not kind:
        raise SpanrefError(f"{place}: {key!r} must be {_KINDS[kind]}")
    return record[key]


def record_id(record: dict[str, Any], place: str) -> str:
    return str(record["id"]) if type(record.get("id")) is int else field(record, "id", str, place)
