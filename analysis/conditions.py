"""The axes of a study, and the comparisons along them."""

from typing import NamedTuple


class Condition(NamedTuple):
    """Runs that differ only in their seed, read with one grounder."""

    task: str
    split: str
    system: str
    prompt: str
    regime: str
    format: str
    grounder: str


class Contrast(NamedTuple):
    """`a` minus `b`. Contrasts of one family are tested together; one without gets no test."""

    a: Condition
    b: Condition
    family: str | None


AXES = Condition._fields
