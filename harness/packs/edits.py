"""Generations as edits against their source text, for a pack that has no corpus.

An output becomes a list. A pair `[start, end]` copies from the document's text, and a string is
what the model wrote of its own.
"""

import json
from collections.abc import Callable, Mapping
from typing import Any

from ...corpora import SpanrefError
from .archive import Allowance

EDITS = "edits.jsonl"

Edit = str | list[int]
Line = dict[str, Any]

_WRITTEN_BY_THE_MODEL = ("output", "reasoning")
# Three letters, or one Chinese character. Less would be found in any text.
_SHORTEST_COPY = 3
# How far around the stretch that the model was shown its copies are looked for.
_REACH = 10_000


def as_edits(generations: bytes, texts: Mapping[str, str]) -> bytes:
    """`texts` are by document id."""

    def edits(output: str, line: Line) -> list[Edit]:
        text, start = texts[line["id"]], max((line.get("start") or 0) - _REACH, 0)
        return _edits(output, text[start : (line.get("end") or len(text)) + _REACH], start)

    return _each_output(generations, edits)


def from_edits(edits: bytes, texts: Mapping[str, str], allowance: Allowance) -> bytes:
    sizes = []

    def measure(own: list[Edit], line: Line) -> None:
        sizes.extend(len(e) if isinstance(e, str) else max(e[1] - e[0], 0) for e in own)
        if any(not isinstance(edit, str) and min(edit) < 0 for edit in own):
            raise ValueError

    def apply(own: list[Edit], line: Line) -> str:
        return "".join(e if isinstance(e, str) else texts[line["id"]][e[0] : e[1]] for e in own)

    try:
        _each_output(edits, measure)
        allowance.take("the text that its edits stand for", sum(sizes))
        return _each_output(edits, apply)
    except SpanrefError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
        raise SpanrefError(f"damaged: an {EDITS} does not hold edits of its corpus") from None


def _each_output(content: bytes, change: Callable[[Any, Line], Any]) -> bytes:
    lines = [json.loads(line) for line in content.splitlines()]
    for line in lines:
        for field in _WRITTEN_BY_THE_MODEL:
            if line.get(field) is not None:
                line[field] = change(line[field], line)
    written = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
    return written.encode(errors="backslashreplace")


def _edits(output: str, source: str, shift: int) -> list[Edit]:
    """`source` starts at `shift` in its document."""
    edits: list[Edit] = []
    at = kept_from = 0
    while at < len(output):
        start, size = _longest_copy(output, at, source)
        if len(output[at : at + size].encode(errors="replace")) < _SHORTEST_COPY:
            at += 1
            continue
        edits += [output[kept_from:at], [shift + start, shift + start + size]]
        at = kept_from = at + size
    return [edit for edit in (*edits, output[kept_from:]) if edit]


def _longest_copy(output: str, at: int, source: str) -> tuple[int, int]:
    """Where the source has the most of what the output has from `at`, and how much that is."""
    start = size = 0
    while (
        at + size < len(output) and (found := source.find(output[at : at + size + 1], start)) >= 0
    ):
        start, size = found, size + 1
        while at + size < len(output) and source.startswith(output[at + size], start + size):
            size += 1
    return start, size
