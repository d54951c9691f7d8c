"""A loaded study file: its grids, and the contrasts and tables over them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

from ...corpora.errors import SpanrefError
from ..design.conditions import Contrast, TableSpec, within
from ..settings.analyses import Analyses, ContrastRule, Statistics
from ..settings.schema import Study
from ..settings.sites import Site
from .contrasts import ablation_contrasts, among, without_repeats
from .grid import Grid
from .pools import check_pools
from .rules import Rules
from .runs import PlannedRun


@dataclass(frozen=True)
class Suite:
    """A plain study is a suite of one part.

    `changes` are those made from outside its file. `left_out` says which runs the data rule out.
    """

    name: str
    description: str
    statistics: Statistics
    published: str | None
    grids: tuple[Grid, ...]
    contrasts: tuple[Contrast, ...]
    tables: dict[str, TableSpec]
    changes: tuple[str, ...] = ()
    slurm: Site | None = None
    source: str | Path = ""  # A built-in's name, or its file.
    left_out: tuple[str, ...] = ()

    @property
    def parts(self) -> tuple[Study, ...]:
        return tuple(grid.study for grid in self.grids)

    @property
    def runs(self) -> list[PlannedRun]:
        return [run for grid in self.grids for run in grid.runs]


def assemble(
    heading: Analyses, grid: Grid | None, members: Sequence[Suite], unmatched: list[str]
) -> Suite:
    """It has one `grid`, or `members`. Rules that match nothing are added to `unmatched`."""
    parts = [grid] if grid else [part for member in members for part in member.grids]
    _refuse_repeats("part", [part.name for part in parts])
    _refuse_repeats("table", [name for m in (*members, heading) for name in m.tables])
    for member in members:
        if member.statistics not in (heading.statistics, Statistics()):
            raise SpanrefError(f"part {member.name!r} has other `statistics`; set them here")
        if member.slurm not in (heading.slurm, None):
            raise SpanrefError(f"part {member.name!r} has other `slurm` keys; set them here")
    conditions = [condition for part in parts for condition in part.conditions]
    reported = [at for part in parts for at in part.conditions if not part.only_searches(at)]
    tuned = {factor.name for part in parts for factor in part.factors if factor.tuned}
    rules = Rules([part.name for part in parts], conditions, reported, tuned)
    for member in members:
        # A part's families stay its own, so its p-values are those that it has when run alone.
        rules.contrasts += [
            contrast._replace(family=contrast.family and f"{member.name}: {contrast.family}")
            for contrast in member.contrasts
        ]
        rules.tables |= member.tables
    if grid:
        rules.contrasts += ablation_contrasts(grid.factors, reported)
        idle = (levels.factor for levels in grid.levels if levels.factor not in grid.factors)
        unmatched += [f"{f.kind}: {f.name} changes no run of this study" for f in idle]
        unmatched += _idle_tasks(grid)
    for number, rule in enumerate(_contrast_rules(heading)):
        rules.add_contrasts(rule, f"contrasts[{number}]" if heading.contrasts else None)
    for name, table in heading.tables.items():
        rules.add_table(name, table)
    unmatched += rules.unmatched
    tasks = {part.name: part.study.tasks for part in parts}
    check_pools(
        rules,
        lambda at: tasks[at.study][at.task].protocol_of(at.split),
        ((at, run.seeds) for part in parts for run in part.runs for at in run.conditions),
    )
    published = heading.published or next((m.published for m in members if m.published), None)
    described = heading.name, heading.description, heading.statistics, published
    suite = Suite(
        *described, (), without_repeats(rules.contrasts), rules.tables, slurm=heading.slurm
    )
    return with_grids(suite, parts)


def with_grids(suite: Suite, grids: Sequence[Grid]) -> Suite:
    """Keeps the contrasts and tables that `grids` can fill."""
    conditions = {condition for grid in grids for condition in grid.conditions}
    return replace(
        suite,
        grids=tuple(grids),
        contrasts=without_repeats(among(suite.contrasts, conditions)),
        tables={
            name: spec
            for name, spec in suite.tables.items()
            if any(within(condition, spec.where) for condition in conditions)
        },
    )


def _idle_tasks(grid: Grid) -> Iterator[str]:
    study = grid.study
    used = {*study.tested, *(task for run in grid.runs for task in run.source_tasks)}
    for task in (task for task in study.tasks if task not in used):
        yield f"task {task!r} is neither under `tested_on` nor trained on"
    named = {run.at.trained_on for run in grid.runs}
    for mixture in (mixture for mixture in study.mixtures if mixture not in named):
        yield f"nothing is trained on the mixture {mixture!r}: name it under `trained_on`"


def _contrast_rules(heading: Analyses) -> list[ContrastRule]:
    """A grid that declares none has two families: every pair of formats, and the baselines."""
    if heading.contrasts is not None or not isinstance(heading, Study):
        return heading.contrasts or []
    return [
        ContrastRule(a={"format": a}, b={"format": b}, family="all pairs")
        for a, b in combinations(heading.formats, 2)
    ] + [
        ContrastRule(a={}, b={"system": name}, family="baselines")
        for name in heading.span_systems()
    ]


def _refuse_repeats(kind: str, names: list[str]) -> None:
    # Each names a file or folder, and some file systems ignore case.
    folded = [name.lower() for name in names]
    if repeated := [name for name in names if folded.count(name.lower()) > 1]:
        raise SpanrefError(f"more than one {kind} is named {repeated[0]!r}")
