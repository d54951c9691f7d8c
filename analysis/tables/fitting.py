"""Fitting a table into a width: by wrapping its words, and then by splitting its columns."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from .table import Table

Measure = Callable[[str], float]

# Of the whole width: the most for all the names of a table that must be split, and for one cell.
_NAMES, _PROSE = 0.6, 0.35
# A line may end at a space, or where a sign joins two words.
_JOINT = re.compile(r"(?<=\w[/+_])|(?<=[^\W\d][.-])")


class Block(NamedTuple):
    """Some columns of a table, by number, with each cell's lines. The header is the first row."""

    columns: list[int]
    lines: list[list[list[str]]]
    width: float


def fitted(
    table: Table,
    rows: Sequence[Sequence[str]],
    most: float,
    gap: float,
    measure: Measure,
) -> list[Block]:
    """The table in blocks that repeat its names and are at most `most` wide.

    `rows` has its cells as they are to be printed.
    """
    header, names = table.header, table.names

    def total(widths: Sequence[float]) -> float:
        return sum(widths) + gap * (len(widths) - 1)

    def widest(texts: Iterable[str]) -> float:
        return max(map(measure, texts), default=0)

    columns = [{row[number] for row in rows} for number in range(len(header))]
    widths = [widest([*cells, heading]) for cells, heading in zip(columns, header, strict=True)]
    if total(widths) > most:
        headings = [max(widest(_pieces(own)), measure(own) / 3) for own in header]
        widths = [
            min(max(widest(c), h), _PROSE * most) for c, h in zip(columns, headings, strict=True)
        ]
        words = [
            widest(word for cell in cells for word in _pieces(cell)) for cells in columns[:names]
        ]
        least = [*map(min, map(max, words, headings), widths)]
        # Names are wrapped to spare a split. If that cannot be, they only leave room for figures.
        room = most - total(widths[names:]) - gap
        room = room if total(least) <= room else _NAMES * most
        least = least if total(least) <= room else [gap] * names
        cap = max(widths[:names], default=0)
        while total(widths[:names]) > room and (cap := 0.95 * cap) > gap:
            widths[:names] = [
                max(min(width, cap), own) for width, own in zip(widths, least, strict=False)
            ]
    groups = [[*range(names)]]
    for number in range(names, len(header)):
        # A published column is headed only "published", so it must stay beside its measure.
        added = [number, number + 1] if number + 1 in table.published_columns else [number]
        if total([widths[n] for n in (*groups[-1], *added)]) > most and len(groups[-1]) > names:
            groups.append([*range(names)])
        groups[-1].append(number)
    return [
        Block(
            own,
            [[_wrapped(row[n], widths[n], measure) for n in own] for row in (header, *rows)],
            total([widths[n] for n in own]),
        )
        for own in groups
    ]


def _pieces(text: str) -> list[str]:
    return [piece for word in text.split() for piece in _JOINT.split(word)]


def _wrapped(text: str, width: float, measure: Measure) -> list[str]:
    """At a space, else after a sign that joins words, else anywhere."""
    lines = []
    while len(text) > 1 and measure(text) > width:
        end = next(n for n in range(1, len(text) + 1) if measure(text[: n + 1]) > width)
        joints = (found.start() for found in _JOINT.finditer(text, 1, end))
        cut = max(text.rfind(" ", 0, end + 1), 0) or max(joints, default=0) or end
        lines.append(text[:cut].rstrip())
        text = text[cut:].lstrip()
    return [*lines, text]
