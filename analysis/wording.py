"""Lists and amounts in running text."""

import math
import textwrap
from collections.abc import Iterable

BY_MENTIONS = "by mentions"


def listed(values: Iterable[object], last_word: str = "and") -> str:
    *first, last = [*dict.fromkeys(map(_plain, values))] or ["none"]
    return f"{', '.join(first)} {last_word} {last}" if first else last


def either(values: Iterable[object]) -> str:
    """The values that a setting takes in the cells of a sweep."""
    return listed(values, "or")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def wrapped(name: str, width: int = 44) -> str:
    """For a figure, in which a long name would squeeze the plot away."""
    return textwrap.fill(name, width)


def lines_of(names: Iterable[str]) -> list[int]:
    return [name.count("\n") + 1 for name in names]


def duration(seconds: float) -> str:
    hours, minutes = divmod(math.ceil(seconds / 60), 60)
    return f"{hours} h {minutes} min"


def _plain(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
