"""Text and JSON from disk, with errors that name the place."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .errors import SpanrefError

# Where it is in its file, and its fields.
Record = tuple[str, dict[str, Any]]

_ARRAY_A_LINE = re.compile(r"\[[^\r\n]*\][ \t]*[\r\n]\s*\[")
_INDENTED_OBJECT = re.compile(r'\{[ \t]*[\r\n]\s*"')


def read_text(path: Path, *, keep_bom: bool = False) -> str:
    """Line ends are never translated. Source texts keep a byte-order mark: offsets count it."""
    try:
        return path.read_bytes().decode("utf-8" if keep_bom else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise SpanrefError(f"{path}: not UTF-8 (byte {error.start}). Save it as UTF-8.") from None
    except OSError as error:
        raise SpanrefError(f"{path}: {error.strerror}") from None


def files_in(folder: Path, suffix: str) -> dict[str, Path]:
    if not folder.is_dir():
        raise SpanrefError(f"{folder}: no such folder")
    names = sorted(name for name in os.listdir(folder) if name.lower().endswith(suffix))
    return {name[: -len(suffix)]: folder / name for name in names if not name.startswith(".")}


def read_texts(folder: Path) -> dict[str, str]:
    return {name: read_text(path, keep_bom=True) for name, path in files_in(folder, ".txt").items()}


def read_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each non-blank line with its place."""
    return _lines(read_text(path), path)


def _lines(content: str, path: Path) -> Iterator[tuple[str, str]]:
    # Not `splitlines`, which also cuts at U+2028. A lone CR ends lines only if nothing else does.
    name = str(path)
    for number, line in enumerate(content.split("\n" if "\n" in content else "\r"), 1):
        if line.strip():
            yield f"{name}, line {number}", line.removesuffix("\r")


def json_values(content: str, path: Path) -> list[tuple[str, Any]]:
    """The lines of JSON Lines, the items of an array, or one indented object, with their places."""
    content_start = content.lstrip()
    if content_start.startswith("[") and not _ARRAY_A_LINE.match(content_start):
        items = enumerate(_parsed(content, str(path), "a JSON array"), 1)
        return [(f"{path}, item {number}", item) for number, item in items]
    if _INDENTED_OBJECT.match(content_start):
        return [(str(path), _parsed(content, str(path), "one JSON object, or one a line"))]
    lines = _lines(content, path)
    return [(place, _parsed(line, place, "one JSON object a line")) for place, line in lines]


def _parsed(text: str, place: str, expected: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = f" at line {error.lineno}" * ("\n" in text)
        raise SpanrefError(f"{place}: expected {expected} ({error.msg}{line})") from None
    except (ValueError, RecursionError):
        raise SpanrefError(f"{place}: expected {expected} (too large or deep)") from None
