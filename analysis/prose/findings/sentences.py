"""A finding, and the names that findings give to runs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ....experiments.design.conditions import Condition, axes_among, label, varying
from ...tables.table import Link


class Sentence(NamedTuple):
    """One finding. Its evidence is the standard `table` of that name, and any `documents`."""

    text: str
    table: str
    documents: tuple[Link, ...] = ()


def namer(conditions: Sequence[Condition]) -> Callable[[Condition], str]:
    """Names a condition by whatever tells it from the others."""
    apart = varying(conditions, axes_among(conditions, ["format", "grounder"]))
    return lambda at: label(at, [*apart, at.naming_axis], " · ")


def with_minus_signs(figures: str) -> str:
    """A line may break after a hyphen, and leave a negative number looking positive."""
    return figures.replace("-", "−")
