"""The tables in which chat models like to list mentions, for the lenient reading."""

import re
from collections.abc import Iterator, Sequence

from .excerpts import Excerpt, lines_of, stripped

_BAR = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r":?-+:?")


def lines_and_rows(answer: str) -> Iterator[tuple[Excerpt, list[str] | None]]:
    """Each line, with its cells if it is a row of a table. Headers and rules are left out."""
    excerpts, in_table = [stripped(line.text, line.start) for line in lines_of(answer)], False
    lines = [excerpt.text for excerpt in excerpts]
    for excerpt, line, following in zip(excerpts, lines, [*lines[1:], ""], strict=True):
        in_table = _is_rule(line) or (in_table and bool(_BAR.search(line)))
        is_header = _is_rule(following) and bool(_BAR.search(line))
        if _is_rule(line) or is_header:
            continue
        is_fenced = len(line) > 1 and line[0] == line[-1] == "|"
        yield excerpt, _cells(line) if in_table or is_fenced else None


def without_row_number(cells: Sequence[str]) -> Sequence[str]:
    return cells[1:] if len(cells) > 1 and re.fullmatch(r"[0-9]+[.)]?", cells[0]) else cells


def _is_rule(line: str) -> bool:
    return "|" in line and bool(cells := _cells(line)) and all(map(_RULE.fullmatch, cells))


def _cells(line: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in _BAR.split(line) if cell.strip()]
