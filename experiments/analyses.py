"""The keys of a study file that stand beside its grid of runs."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from ..analysis.axes import AXES
from ..analysis.measures import MEASURES
from ..analysis.published import PUBLICATIONS
from ..analysis.standard import STANDARD_TABLES
from .regimes import canonical_regime
from .sections import Section, Seed, StudyPath, Values, one_of
from .site_settings import Site


class Statistics(Section):
    resamples: PositiveInt = 2000
    randomisations: PositiveInt = 10_000
    margin: float = Field(default=0.02, gt=0, lt=1)
    seed: Seed = 13


def _one_regime(side: dict[str, str]) -> dict[str, str]:
    return side | {"regime": canonical_regime(side["regime"])} if "regime" in side else side


def _regimes(where: dict[str, list[str]]) -> dict[str, list[str]]:
    return (
        where | {"regime": [*map(canonical_regime, where["regime"])]}
        if "regime" in where
        else where
    )


PublicationName = Annotated[str, one_of("publication", PUBLICATIONS)]
AxisName = Annotated[str, one_of("axis", AXES)]
# A training size is written as a number.
Value = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
Where = Annotated[dict[AxisName, Values[Value]], AfterValidator(_regimes)]
Side = Annotated[
    dict[AxisName, Value],
    BeforeValidator(lambda value: {"format": value} if isinstance(value, str) else value),
    AfterValidator(_one_regime),
]


class Sides(Section):
    a: Side
    b: Side

    def names_the_same_axes(self) -> bool:
        return self.a.keys() - {"grounder"} == self.b.keys() - {"grounder"}

    @model_validator(mode="after")
    def _pairable(self) -> Self:
        named = self.a.keys() | self.b.keys()
        if not (self.names_the_same_axes() or "system" in named):
            raise ValueError("`a` and `b` must name the same axes, unless one names a baseline")
        if named & {"task", "split"}:
            raise ValueError("a contrast is paired by document: put task and split under `where`")
        return self


class ContrastRule(Sides):
    where: Where = {}
    family: str | None = None


class TableRule(Section):
    title: str = ""
    note: str = ""
    like: Annotated[str, one_of("standard table", STANDARD_TABLES)] | None = None
    measures: Values[Annotated[str, one_of("measure", MEASURES)]] = []
    where: Where = {}
    across: Values[AxisName] = []
    # Pooling regimes would mix training and example seeds, and grounders would count a run twice.
    pool: Values[Annotated[str, one_of("axis to pool", ("task", "system", "prompt"))]] = []
    difference: Sides | None = None
    digits: int = Field(default=3, ge=1, le=6)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.like) == bool(self.measures):
            raise ValueError("give either `measures`, or `like` and a standard table's name")
        if self.like and (self.across or self.pool or self.difference):
            raise ValueError("`across`, `pool` and `difference` go with `measures`")
        if set(self.across) & set(self.pool):
            raise ValueError("an axis cannot be both `across` and in `pool`")
        if self.difference:
            named = self.difference.a.keys() | self.difference.b.keys()
            if (
                self.pool
                or not named <= set(self.across)
                or set(self.across) - named - {"grounder"}
            ):
                raise ValueError("a `difference` must name the axes in `across`, with no `pool`")
        return self


def _file_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ValueError("a table's name is its file's: use letters, digits, dots and hyphens")
    return name


class Analyses(Section):
    name: str = Field(pattern=r"^[^./\\][^/\\]*$")
    description: str = ""
    plugins: Values[StudyPath] = []
    statistics: Statistics = Statistics()
    contrasts: list[ContrastRule] | None = None
    tables: dict[Annotated[str, AfterValidator(_file_name)], TableRule] = {}
    published: PublicationName | None = None
    slurm: Site | None = None
