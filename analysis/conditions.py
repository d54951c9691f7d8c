"""The axes of a study, the comparisons along them, and the tables drawn from them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..formats import get_format
from ..formats.grammar import UNCONSTRAINED

Axes = Mapping[str, Any]
Where = Mapping[str, Collection[str]]

ALL_DOCUMENTS = "all"
# A tagger's prompt, regime, format and grounder.
INAPPLICABLE = "—"


class Condition(NamedTuple):
    """Runs that differ only in their seed, read with one grounder. `study` is the part's name."""

    study: str
    task: str
    split: str
    system: str
    prompt: str
    regime: str
    format: str
    grounder: str
    constraint: str = UNCONSTRAINED
    training_size: str = ALL_DOCUMENTS

    @property
    def is_tagger(self) -> bool:
        return self.format == INAPPLICABLE


class Contrast(NamedTuple):
    """`a` minus `b`. Contrasts of one family are tested together; one without gets no test."""

    a: Condition
    b: Condition
    family: str | None


AXES = Condition._fields


@dataclass(frozen=True)
class TableSpec:
    """A table of `measures`, or one `like` a standard table, over the conditions in `where`.

    Every axis that varies names the rows, unless it is spread `across` the columns or pooled.
    """

    title: str = ""
    note: str = ""
    like: str | None = None
    measures: list[str] = field(default_factory=list)
    where: dict[str, list[str]] = field(default_factory=dict)
    across: list[str] = field(default_factory=list)
    pool: list[str] = field(default_factory=list)
    difference: dict[str, dict[str, str]] | None = None
    digits: int = 3


def within(axes: Axes, where: Where) -> bool:
    """An axis that `axes` lacks excludes nothing."""
    return all(axes[axis] in values for axis, values in where.items() if axis in axes)


def first_grounders(conditions: Iterable[Condition]) -> dict[tuple[str, str], str]:
    """By study and format: the grounder that is meant when none is named."""
    first: dict[tuple[str, str], str] = {}
    for condition in conditions:
        first.setdefault((condition.study, condition.format), condition.grounder)
    return first


def label(axes: Axes, shown: Collection[str], separator: str = " ") -> str:
    """A grounder goes with its format, and is left out where it is the format's own."""
    words = []
    for axis in (axis for axis in AXES if axis in shown and axes[axis] != INAPPLICABLE):
        if axis == "format" and axes["grounder"] != get_format(axes["format"]).grounder:
            words.append(f"{axes['format']}/{axes['grounder']}")
        elif axis == "constraint" and axes[axis] == UNCONSTRAINED:
            words += ["unconstrained"] * (axes.get("format") != INAPPLICABLE)
        elif axis == "training_size":
            words.append(f"{axes[axis]} documents")
        elif axis != "grounder" or "format" not in shown:
            words.append(axes[axis])
    return separator.join(words)


def varying(rows: Collection[Axes], among: Iterable[str] = AXES) -> list[str]:
    return [axis for axis in among if len({row[axis] for row in rows} - {INAPPLICABLE}) > 1]


def distinguishing(rows: Collection[Axes], axes: Iterable[str]) -> list[str]:
    """`axes` without the study's name, if the others tell the same rows apart."""
    axes = list(axes)
    rest = [axis for axis in axes if axis != "study"]

    def kinds(by: list[str]) -> int:
        return len({tuple(row[axis] for axis in by) for row in rows})

    return rest if rest and kinds(rest) == kinds(axes) else axes
