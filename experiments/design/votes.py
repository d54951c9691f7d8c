"""A vote: the runs that take part in it, and how many of them must agree."""

from collections.abc import Iterable
from typing import NamedTuple

from pydantic import BaseModel, Field, PositiveInt

from .axes import Seeds
from .conditions import Condition


class Voter(NamedTuple):
    """One run, read with one grounder."""

    at: Condition
    seeds: Seeds


class PlannedVote(BaseModel, frozen=True):
    """The system at `at` has the spans that `at_least` so many of the `voters` have."""

    at: Condition
    voters: tuple[Voter, ...] = Field(min_length=1)
    at_least: PositiveInt


def joined_name(values: Iterable[str]) -> str:
    """A vote's value on an axis. Where its runs have several, it is named for all: `50+all`."""
    return "+".join(sorted({*values}, key=lambda value: (not value.isdigit(), len(value), value)))
