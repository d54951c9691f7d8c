"""A finding, and the names that findings give to runs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ....experiments.design.conditions import Condition, axes_among, label, varying
from ...tables.table import Link

_MOST_SENTENCES = 8


class Sentence(NamedTuple):
    """One finding. Its evidence is the standard `table` of that name, and any `documents`."""

    text: str
    table: str
    documents: tuple[Link, ...] = ()


def namer(conditions: Sequence[Condition]) -> Callable[[Condition], str]:
    """Names a condition by whatever tells it from the others."""
    apart = varying(conditions, axes_among(conditions, ["format", "grounder"]))
    return lambda at: label(at, [*apart, at.naming_axis], " · ")


def at_most_a_few(sentences: Sequence[Sentence]) -> list[Sentence]:
    if len(sentences) <= _MOST_SENTENCES:
        return list(sentences)
    rest = sentences[_MOST_SENTENCES - 1 :]
    more = Sentence(f"There are {len(rest)} more.", rest[0].table)
    return [*sentences[: _MOST_SENTENCES - 1], more]
