"""The keys of a study file that stand beside its grid of runs."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from ...corpora.errors import unknown
from ..design.axes import AXES
from ..design.factors import factor_name, is_factor
from ..design.only import axis_value
from .catalogue import in_catalogue
from .sections import Section, Seed, StudyPath, Values, as_list, distinct, one_of, short_form, under
from .sites import Site


class Statistics(Section):
    """How intervals and tests are computed."""

    resamples: PositiveInt = 2000
    randomisations: PositiveInt = 10_000
    margin: float = Field(default=0.02, gt=0, lt=1)
    seed: Seed = 13


def _axis_name(name: str) -> str:
    """Whether the study has such a factor is seen once its grid is known."""
    if name not in AXES and not is_factor(factor_name(name)):
        raise ValueError(unknown("axis", name, AXES))
    return factor_name(name)


def _side(side: dict[str, Any]) -> dict[str, str]:
    return {axis: _checked_value(axis, value) for axis, value in side.items()}


def checked_where(where: dict[str, list[Any]]) -> dict[str, list[str]]:
    return {
        axis: distinct([_checked_value(axis, value) for value in values])
        for axis, values in where.items()
    }


def _checked_value(axis: str, written: Any) -> str:
    if not (is_factor(axis) or isinstance(written, str | int)):
        raise ValueError(f"{axis}: expected a name or a number")
    return axis_value(axis, written)


AxisName = Annotated[str, AfterValidator(_axis_name)]
Where = Annotated[
    dict[AxisName, Annotated[list[Any], BeforeValidator(as_list)]], AfterValidator(checked_where)
]
Side = Annotated[dict[AxisName, Any], short_form(under("format"), str), AfterValidator(_side)]


class Sides(Section):
    """What differs between the two sides of a contrast."""

    a: Side
    b: Side

    def names_the_same_axes(self) -> bool:
        """A grounder has a default, and one side may lack a factor."""
        return all(a == "grounder" or is_factor(a) for a in self.a.keys() ^ self.b.keys())

    @model_validator(mode="after")
    def _pairable(self) -> Self:
        named = self.a.keys() | self.b.keys()
        if not (self.names_the_same_axes() or "system" in named):
            raise ValueError("`a` and `b` must name the same axes, unless one names a baseline")
        if named & {"task", "split"}:
            raise ValueError("a contrast is paired by document: put task and split under `where`")
        return self


class ContrastRule(Sides):
    """A contrast, repeated for every value of the axes that it neither names nor pools."""

    where: Where = {}
    pool: Values[Annotated[str, one_of("axis to pool", ("task",))]] = []
    family: str | None = None


class TableRule(Section):
    """A table that the study declares."""

    title: str = ""
    note: str = ""
    like: Annotated[str, in_catalogue("standard table", "tables")] | None = None
    measures: Values[Annotated[str, in_catalogue("measure", "measures")]] = []
    where: Where = {}
    across: Values[AxisName] = []
    # Pooling regimes would mix training and example seeds, and grounders would count a run twice.
    pool: Values[Annotated[str, one_of("axis to pool", ("task", "system", "prompt"))]] = []
    difference: Sides | None = None
    digits: int = Field(default=3, ge=1, le=6)
    average: bool = False
    width: int | None = Field(default=None, ge=150)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.like) == bool(self.measures):
            raise ValueError("give either `measures`, or `like` and a standard table's name")
        if self.like and (self.across or self.pool or self.difference):
            raise ValueError("`across`, `pool` and `difference` go with `measures`")
        if self.average and not self.across:
            raise ValueError("`average` is over the columns of `across`, so it needs that")
        if set(self.across) & set(self.pool):
            raise ValueError("an axis cannot be both `across` and in `pool`")
        if self.difference:
            named = self.difference.a.keys() | self.difference.b.keys()
            if (
                set(self.pool) - {"task"}
                or not named <= set(self.across)
                or set(self.across) - named - {"grounder"}
            ):
                raise ValueError("a `difference` must name the axes in `across`; only `task` pools")
        return self


def _file_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ValueError("a table's name is its file's: use letters, digits, dots and hyphens")
    return name


class Analyses(Section):
    """The keys that a study and a suite of parts both have."""

    name: str = Field(pattern=r"^[^./\\][^/\\]*$")
    description: str = ""
    plugins: Values[StudyPath] = []
    statistics: Statistics = Statistics()
    contrasts: list[ContrastRule] | None = None
    tables: dict[Annotated[str, AfterValidator(_file_name)], TableRule] = {}
    published: Annotated[str, in_catalogue("publication", "publications")] | None = None
    slurm: Site | None = None
