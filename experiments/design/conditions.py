"""Conditions, the comparisons between them, and the tables drawn from them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import GetCoreSchemaHandler
from pydantic_core import core_schema

from ...formats import get_format
from .axes import AXES, DEFAULTS, INAPPLICABLE, OWN, Scope, axes_in
from .factors import Factor, is_factor, short_name
from .grouping import grouped

Axes = Mapping[str, Any]
Where = Mapping[str, Collection[str]]

_MOST_TASKS_NAMED = 3
# How the task of a pooled contrast starts.
MEAN_OF = "mean of "


class Condition(Mapping[str, str]):
    """A value on every axis: runs that differ only in their seed, read with one grounder.

    An axis is a key and an attribute alike. `study` is the name of the part. Of its study's
    `factors` it has those that can change its runs, as further keys.
    """

    def __init__(self, axes: Mapping[str, str]) -> None:
        given = DEFAULTS | dict(axes)
        if odd := sorted(name for name in given.keys() ^ AXES.keys() if not is_factor(name)):
            raise ValueError(f"the axis {odd[0]!r} is {'missing' if odd[0] in AXES else 'unknown'}")
        self.factors = {name: value for name, value in given.items() if name not in AXES}
        self._values = {name: given[name] for name in AXES} | self.factors

    def replace(self, **values: str) -> "Condition":
        return Condition(self._values | values)

    def without(self, *scopes: Scope) -> "Condition":
        """As a run has it that lacks the axes of these scopes."""
        return self.replace(**{name: AXES[name].blank for name in axes_in(*scopes)})

    def untrained(self) -> "Condition":
        """As a run has it that was trained on none of the tasks."""
        return self.without("training").replace(trained_on=INAPPLICABLE)

    def without_factors(self) -> "Condition":
        return Condition({name: self._values[name] for name in AXES}) if self.factors else self

    def on(self, axes: Iterable[str]) -> tuple[str, ...]:
        return tuple(self._values.get(axis, INAPPLICABLE) for axis in axes)

    def later_axes(self) -> dict[str, str]:
        """Those that a job's other inputs do not cover, where they are not at their defaults."""
        later = DEFAULTS.keys() - {"constraint", "trained_on", "training_size"}
        return {axis: self[axis] for axis in later if self[axis] != DEFAULTS[axis]}

    @property
    def corpus(self) -> tuple[str, str, str]:
        return self.study, self.task, self.split

    @property
    def training_set(self) -> str:
        """Tells apart the training sets behind the runs on one task."""
        is_own = self.trained_on in (OWN, INAPPLICABLE)
        return self.training_size if is_own else f"{self.trained_on}/{self.training_size}"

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
        return hash(frozenset(self._values.items()))

    def __repr__(self) -> str:
        return f"Condition({self._values})"

    @classmethod
    def __get_pydantic_core_schema__(cls, _: Any, handler: GetCoreSchemaHandler) -> Any:
        as_dict = core_schema.plain_serializer_function_ser_schema(dict)
        return core_schema.no_info_after_validator_function(
            cls, handler(dict[str, str]), serialization=as_dict
        )


class Contrast(NamedTuple):
    """Two conditions: `a` minus `b`.

    Contrasts of one family are tested together; one without gets no test. With `tasks` it is
    pooled: the mean over those of the difference. Its sides then have their names for a task.
    """

    a: Condition
    b: Condition
    family: str | None
    tasks: tuple[str, ...] = ()

    @property
    def pairs(self) -> list[tuple[Condition, Condition]]:
        """Its two sides on each of its tasks."""
        each = [(self.a.replace(task=task), self.b.replace(task=task)) for task in self.tasks]
        return each or [(self.a, self.b)]

    @property
    def conditions(self) -> set[Condition]:
        return {side for pair in self.pairs for side in pair}

    def over(self, tasks: Sequence[str]) -> "Contrast":
        """The same contrast on these tasks. It is pooled if there are several."""
        several = tuple(tasks) if len(tasks) > 1 else ()
        named = ", ".join(tasks) if len(tasks) <= _MOST_TASKS_NAMED else f"{len(tasks)} tasks"
        task = MEAN_OF + named if several else named
        return Contrast(self.a.replace(task=task), self.b.replace(task=task), self.family, several)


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
    average: bool = False
    width: int | None = None


def within(axes: Axes, where: Where) -> bool:
    """An axis that `axes` lacks excludes nothing."""
    return all(axes[axis] in values for axis, values in where.items() if axis in axes)


def axes_among(rows: Iterable[Axes], without: Collection[str] = ()) -> list[str]:
    """The axes of every study, then the factors that any of `rows` has."""
    keys = dict.fromkeys(key for row in rows for key in row)
    return [axis for axis in (*AXES, *filter(is_factor, keys)) if axis not in without]


def agreeing(
    left: Sequence[Condition], right: Sequence[Condition], ignoring: Collection[str] = ()
) -> Iterator[tuple[Condition, Condition]]:
    """The pairs that agree on the factors that both sides have.

    The conditions on one side differ only in their factors.
    """
    if left and right:
        shared = [f for f in left[0].factors if f in right[0].factors and f not in ignoring]
        partners = grouped((b.on(shared), b) for b in right)
        yield from ((a, b) for a in left for b in partners.get(a.on(shared), ()))


def without_ablation(at: Condition, factors: Iterable[Factor]) -> Condition:
    ablated = (f for f in factors if f.kind == "ablate" and f.study == at.study and f.name in at)
    return at.replace(**{factor.name: str(factor.own) for factor in ablated})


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
    words += [f"{short_name(f)} {axes[f]}" for f in filter(is_factor, axes) if f in shown]
    return separator.join(words)


def varying(rows: Collection[Axes], among: Iterable[str] | None = None) -> list[str]:
    return [
        axis
        for axis in (axes_among(rows) if among is None else among)
        if len({row.get(axis, INAPPLICABLE) for row in rows} - {INAPPLICABLE}) > 1
    ]


def distinguishing(rows: Collection[Axes], axes: Iterable[str]) -> list[str]:
    """`axes` without the study's name, if the others tell the same rows apart."""
    axes = list(axes)
    rest = [axis for axis in axes if axis != "study"]

    def kinds(by: list[str]) -> int:
        return len({tuple(map(row.get, by)) for row in rows})

    return rest if rest and kinds(rest) == kinds(axes) else axes
