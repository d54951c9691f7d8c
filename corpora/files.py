"""Text and JSON from disk, with errors that name the place."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .errors import SpanrefError

# Where it is in its file, and its fields.
Record = tuple[str, dict[str, Any]]

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")


def read_text(path: Path, *, keep_bom: bool = False) -> str:
    """Line ends are never translated. Source texts keep a byte-order mark: offsets count it."""
    try:
        return path.read_bytes().decode("utf-8" if keep_bom else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise SpanrefError(f"{path}: not UTF-8 (byte {error.start}). Save it as UTF-8.") from None
    except OSError as error:
        raise SpanrefError(f"{path}: {error.strerror}") from None


def read_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each non-blank line with its place."""
    return _lines(read_text(path), path)


def _lines(content: str, path: Path) -> Iterator[tuple[str, str]]:
    # Not `splitlines`, which also cuts at U+2028. A lone CR ends lines only if nothing else does.
    for number, line in enumerate(content.split("\n" if "\n" in content else "\r"), 1):
        if line.strip():
            yield f"{path}, line {number}", line.removesuffix("\r")


def read_records(path: Path) -> Iterator[Record]:
    """From JSON Lines, or from one JSON array."""
    if (content := read_text(path)).lstrip().startswith("["):
        items = enumerate(_parsed(content, str(path), "a JSON array"), 1)
        records = ((f"{path}, item {number}", item) for number, item in items)
    else:
        lines = _lines(content, path)
        records = ((place, _parsed(line, place, "one JSON object a line")) for place, line in lines)
    for place, record in records:
        if not isinstance(record, dict):
            raise SpanrefError(f"{place}: expected a JSON object")
        yield place, record


def _parsed(text: str, place: str, expected: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = f" at line {error.lineno}" * ("\n" in text)
        raise SpanrefError(f"{place}: expected {expected} ({error.msg}{line})") from None
    except (ValueError, RecursionError):
        raise SpanrefError(f"{place}: expected {expected} (too large or deep)") from None
