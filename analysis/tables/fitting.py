"""Fitting a table into a width: by wrapping its words, and then by splitting its columns."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

Measure = Callable[[str], float]

# Of the whole width: the most for all the names of a table that must be split, and for one cell.
_NAMES, _PROSE = 0.5, 0.35


class Block(NamedTuple):
    """Some columns of a table, by number, with each cell's lines. The header is the first row."""

    columns: list[int]
    lines: list[list[list[str]]]
    width: float


def fitted(
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    names: int,
    most: float,
    gap: float,
    measure: Measure,
) -> list[Block]:
    """Each block repeats the first `names` columns, and is at most `most` wide."""
    cells = [max((measure(row[n]) for row in rows), default=0) for n in range(len(header))]

    def total(widths: Sequence[float]) -> float:
        return sum(widths) + gap * (len(widths) - 1)

    widths = [max(own, measure(heading)) for own, heading in zip(cells, header, strict=True)]
    if total(widths) > most:
        words = (max(map(measure, heading.split()), default=0) for heading in header)
        widths = [
            min(max(own, word, width / 2.5), _PROSE * most)
            for own, word, width in zip(cells, words, widths, strict=True)
        ]
    room = most - total(widths[names:]) - gap
    if room < total(widths[:names]) / 2:  # Names are wrapped to spare a split, but not to shreds.
        room = _NAMES * most
    while names and total(widths[:names]) > room and (widest := max(widths[:names])) > gap:
        widths[:names] = [min(width, 0.95 * widest) for width in widths[:names]]
    groups = [[*range(names)]]
    for number in range(names, len(header)):
        if total([widths[n] for n in (*groups[-1], number)]) > most and len(groups[-1]) > names:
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


def _wrapped(text: str, width: float, measure: Measure) -> list[str]:
    """At a space, else after a sign that joins words, else anywhere."""
    lines = []
    while len(text) > 1 and measure(text) > width:
        end = next(n for n in range(1, len(text) + 1) if measure(text[: n + 1]) > width)
        joints = (text.rfind(sign, 1, end) + 1 for sign in "/+-_.")
        cut = max(text.rfind(" ", 0, end + 1), 0) or max(joints) or end
        lines.append(text[:cut].rstrip())
        text = text[cut:].lstrip()
    return [*lines, text]
