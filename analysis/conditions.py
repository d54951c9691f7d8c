"""Conditions, the comparisons between them, and the tables drawn from them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import GetCoreSchemaHandler
from pydantic_core import core_schema

from ..formats import get_format
from .axes import AXES, DEFAULTS, INAPPLICABLE, Scope, axes_in

Axes = Mapping[str, Any]
Where = Mapping[str, Collection[str]]


class Condition(Mapping[str, str]):
    """A value on every axis: runs that differ only in their seed, read with one grounder.

    An axis is a key and an attribute alike. `study` is the name of the part.
    """

    def __init__(self, axes: Mapping[str, str]) -> None:
        given = DEFAULTS | dict(axes)
        if odd := sorted(given.keys() ^ AXES.keys()):
            raise ValueError(f"the axis {odd[0]!r} is {'missing' if odd[0] in AXES else 'unknown'}")
        self._values = {name: given[name] for name in AXES}

    def replace(self, **values: str) -> "Condition":
        return Condition(self._values | values)

    def without(self, *scopes: Scope) -> "Condition":
        """As a run has it that lacks the axes of these scopes."""
        return self.replace(**{name: AXES[name].blank for name in axes_in(*scopes)})

    def on(self, axes: Iterable[str]) -> tuple[str, ...]:
        return tuple(self._values[axis] for axis in axes)

    def later_axes(self) -> dict[str, str]:
        """Those newer than version 1 of the store, where they are not at their defaults."""
        later = DEFAULTS.keys() - {"constraint", "training_size"}
        return {axis: self[axis] for axis in later if self[axis] != DEFAULTS[axis]}

    @property
    def corpus(self) -> tuple[str, str, str]:
        return self.study, self.task, self.split

    @property
    def stages(self) -> tuple[str, ...]:
        """What lies between a document and its score."""
        if self.format == INAPPLICABLE:
            return "tagging", "score"
        return "generation", "syntax", "parse", "ground", "score"

    @property
    def naming_axis(self) -> str:
        """The axis that a table always shows for it."""
        return "system" if self.format == INAPPLICABLE else "format"

    def __getattr__(self, axis: str) -> str:
        if axis not in AXES:
            raise AttributeError(axis)
        return self._values[axis]

    def __getitem__(self, axis: str) -> str:
        return self._values[axis]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Condition) and self._values == other._values

    def __hash__(self) -> int:
        return hash(tuple(self._values.values()))

    def __repr__(self) -> str:
        return f"Condition({self._values})"

    @classmethod
    def __get_pydantic_core_schema__(cls, _: Any, handler: GetCoreSchemaHandler) -> Any:
        as_dict = core_schema.plain_serializer_function_ser_schema(dict)
        return core_schema.no_info_after_validator_function(
            cls, handler(dict[str, str]), serialization=as_dict
        )


class Contrast(NamedTuple):
    """`a` minus `b`. Contrasts of one family are tested together; one without gets no test."""

    a: Condition
    b: Condition
    family: str | None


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
    lacking = axes_in("prompting", "decoding") if axes.get("format") == INAPPLICABLE else []
    for axis in AXES:
        if axis not in shown or axis in lacking or axes[axis] == INAPPLICABLE:
            continue
        if axis == "format" and axes["grounder"] != get_format(axes["format"]).grounder:
            words.append(f"{axes['format']}/{axes['grounder']}")
        elif axis != "grounder" or "format" not in shown:
            words.append(AXES[axis].worded(axes[axis]))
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
