"""A loaded study file: its grids, and the contrasts and tables over them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from ..analysis.conditions import Condition, Contrast, TableSpec, within
from ..corpora.errors import SpanrefError, unknown
from .analyses import Analyses, ContrastRule, Statistics
from .contrasts import pairs, without_repeats
from .jobs import conditions_of
from .schema import Study
from .site_settings import Site


@dataclass(frozen=True)
class Suite:
    """A plain study is a suite of one part. `changes` are those made from outside its file."""

    name: str
    description: str
    statistics: Statistics
    published: str | None
    parts: tuple[Study, ...]
    contrasts: tuple[Contrast, ...]
    tables: dict[str, TableSpec]
    changes: tuple[str, ...] = ()
    slurm: Site | None = None


def assemble(heading: Analyses, members: Sequence[Suite], unmatched: list[str]) -> Suite:
    """`members` are a collection's parts. Rules that match nothing are added to `unmatched`."""
    parts = [heading] if isinstance(heading, Study) else [p for m in members for p in m.parts]
    _refuse_repeats("part", [part.name for part in parts])
    _refuse_repeats("table", [name for m in (*members, heading) for name in m.tables])
    for member in members:
        if member.statistics not in (heading.statistics, Statistics()):
            raise SpanrefError(f"part {member.name!r} has other `statistics`; set them here")
        if member.slurm not in (heading.slurm, None):
            raise SpanrefError(f"part {member.name!r} has other `slurm` keys; set them here")
    conditions = [condition for part in parts for condition in conditions_of(part)]
    # A part's families stay its own, so its p-values are those that it has when run alone.
    contrasts = [
        contrast._replace(family=contrast.family and f"{member.name}: {contrast.family}")
        for member in members
        for contrast in member.contrasts
    ]
    tables = {name: spec for member in members for name, spec in member.tables.items()}

    def expand(place: str, rule: ContrastRule) -> None:
        found = [Contrast(a, b, rule.family) for a, b in pairs(rule, conditions)]
        sides = [{axis: [value] for axis, value in side.items()} for side in (rule.a, rule.b)]
        if heading.contrasts is None and place.startswith("contrasts"):
            pass  # Imported runs need not have every pair of formats.
        elif fault := _stranger([*sides, rule.where], conditions):
            unmatched.append(f"{place}: {fault}")
        elif not found:
            unmatched.append(f"{place}: it matches no two different conditions of this study")
        contrasts.extend(found)

    for number, rule in enumerate(_rules(heading)):
        expand(f"contrasts[{number}]", rule)
    for name, table in heading.tables.items():
        where = {"study": [part.name for part in parts], **table.where}
        if fault := _stranger([where], conditions):
            unmatched.append(f"tables.{name}: {fault}")
        elif not any(within(condition, where) for condition in conditions):
            unmatched.append(f"tables.{name}: it matches no condition of this study")
        tables[name] = TableSpec(**table.model_dump(exclude={"where"}), where=where)
        if table.difference:
            rest = {axis: values for axis, values in where.items() if axis not in table.across}
            expand(f"tables.{name}", ContrastRule(**table.difference.model_dump(), where=rest))
    published = heading.published or next((m.published for m in members if m.published), None)
    suite = Suite(heading.name, heading.description, heading.statistics, published, (), (), tables)
    suite = replace(suite, contrasts=without_repeats(contrasts), slurm=heading.slurm)
    return with_parts(suite, parts)


def with_parts(suite: Suite, parts: Sequence[Study]) -> Suite:
    """Keeps the contrasts and tables that `parts` can fill."""
    conditions = {condition for part in parts for condition in conditions_of(part)}
    return replace(
        suite,
        parts=tuple(parts),
        contrasts=tuple(c for c in suite.contrasts if {c.a, c.b} <= conditions),
        tables={
            name: spec
            for name, spec in suite.tables.items()
            if any(within(condition, spec.where) for condition in conditions)
        },
    )


def _rules(heading: Analyses) -> list[ContrastRule]:
    """A grid that declares none has two families: every pair of formats, and the baselines."""
    if heading.contrasts is not None or not isinstance(heading, Study):
        return heading.contrasts or []
    return [
        ContrastRule(a={"format": a}, b={"format": b}, family="all pairs")
        for a, b in combinations(heading.formats, 2)
    ] + [
        ContrastRule(a={}, b={"system": tagger.name}, family="baselines")
        for tagger in heading.baselines
    ]


def _stranger(named: Iterable[Mapping[str, list[str]]], conditions: list[Condition]) -> str | None:
    for axis, values in (item for mapping in named for item in mapping.items()):
        known = {condition[axis] for condition in conditions}
        if strangers := [value for value in values if value not in known]:
            return unknown(f"{axis} in this study", strangers[0], known)
    return None


def _refuse_repeats(kind: str, names: list[str]) -> None:
    # Each names a file or folder, and some file systems ignore case.
    folded = [name.lower() for name in names]
    if repeated := [name for name in names if folded.count(name.lower()) > 1]:
        raise SpanrefError(f"more than one {kind} is named {repeated[0]!r}")
