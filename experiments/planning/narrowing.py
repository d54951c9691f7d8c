"""Changes to a study from outside its file, so that one file serves a cluster and a laptop."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from ...corpora.errors import SpanrefError, listing, prefixed
from ..design.axes import AXES, INAPPLICABLE, SEEDS, axes_in
from ..design.factors import DEVELOPMENT, is_factor
from ..design.only import check_wanted, wanted_values
from ..settings.files import Content
from ..settings.imports import Imported
from ..settings.schema import Study
from ..settings.sections import as_list
from .changes import in_words, leaves, with_change
from .grid import Grid
from .levels import Levels
from .runs import imported_run
from .searching import check_search_is_kept
from .suite import Suite, with_grids


@dataclass(frozen=True)
class Narrowing:
    """The changes that a command line makes to a study.

    `models` replace the study's, `changes` set dotted keys, and `only` keeps values of axes.
    """

    models: Sequence[str] = ()
    only: Mapping[str, Any] = field(default_factory=dict)
    changes: Mapping[str, Any] = field(default_factory=dict)

    def described(self) -> tuple[str, ...]:
        return (
            *(f"model {model}" for model in as_list(self.models)),
            *(
                f"only {axis} {', '.join(values)}"
                for axis, values in wanted_values(self.only).items()
            ),
            *in_words(self.changes),
        )

    def replaced(self, content: Content, unchanged: Suite) -> Content:
        changes = dict(self.changes)
        if self.models:
            models = [model for part in unchanged.parts for model in part.models]
            known = {name: m.model_dump() for m in models for name in (m.path, m.name)}
            changes["models"] = [known.get(name, name) for name in map(str, as_list(self.models))]
        for dotted, value in changes.items():
            content = with_change(content, dotted, value, f"--set {dotted}")
        return content

    def narrowed(self, suite: Suite) -> Suite:
        wanted = wanted_values(self.only)
        factors = (factor.name for grid in suite.grids for factor in grid.factors)
        axes = (*AXES, *SEEDS, *dict.fromkeys(factors))

        def known(axis: str) -> set[str]:
            return {value for grid in suite.grids for value in _values(grid, axis)}

        with prefixed("--only"):
            check_wanted(wanted, axes, known, "in this study")
            for grid in suite.grids:
                if grid.name in wanted.get("study", [grid.name]):
                    check_search_is_kept(grid, wanted)
        grids = [
            replace(
                grid,
                study=_narrowed(grid.study, wanted),
                levels=tuple(_fewer_values(levels, wanted) for levels in grid.levels),
                declared_votes=tuple(
                    vote
                    for vote in grid.declared_votes
                    if vote.at.system in wanted.get("system", [vote.at.system])
                ),
            )
            for grid in suite.grids
            if grid.name in wanted.get("study", [grid.name])
        ]
        splits = wanted.get("split", [DEVELOPMENT])
        grids = [grid for grid in grids if grid.study.splits or DEVELOPMENT in splits]
        _check_votes_are_whole(grids, wanted.get("system", ()))
        if not (grids := [grid for grid in grids if grid.runs]):
            raise SpanrefError(f"no run is left with {'; '.join(self.described())}")
        return with_grids(suite, grids)

    def check_none_is_swept(self, suite: Suite) -> None:
        """Every cell would set such a key again, and the change would be lost in silence."""
        swept = [f for grid in suite.grids for f in grid.levels if f.factor.kind == "sweep"]
        for (dotted, value), levels in product(self.changes.items(), swept):
            if any(map(levels.touches, leaves(dotted, value))):
                raise SpanrefError(
                    f"{dotted} cannot be set, because the study sweeps {levels.factor.name}. Keep "
                    "some of its values with --only, or give others with --sweep."
                )


def _check_votes_are_whole(grids: Sequence[Grid], named: Sequence[str]) -> None:
    whole = {vote.at.system for grid in grids for vote in grid.votes}
    for vote in (vote for grid in grids for vote in grid.declared_votes):
        if vote.at.system in named and vote.at.system not in whole:
            systems = listing(dict.fromkeys(voter.at.system for voter in vote.voters))
            raise SpanrefError(f"--only: the vote {vote.at.system} needs all its runs of {systems}")


def _values(grid: Grid, axis: str) -> set[str]:
    part = grid.study
    if axis in SEEDS:
        imported = (getattr(imported_run(part, run), axis) for run in part.placed_imports())
        return {str(seed) for seed in (*getattr(part, SEEDS[axis]), *imported) if seed is not None}
    if is_factor(axis):
        return {value for f in grid.factors if f.name == axis for value in f.values}
    return {condition[axis] for condition in grid.conditions} - {INAPPLICABLE}


def _fewer_values(levels: Levels, wanted: Mapping[str, list[str]]) -> Levels:
    factor = levels.factor
    kept = tuple(value for value in factor.values if value in wanted.get(factor.name, [value]))
    fewer = {} if kept == factor.values else {"values": kept, "below": None, "above": None}
    return replace(levels, factor=factor.model_copy(update=fewer))


def _narrowed(part: Study, wanted: Mapping[str, list[str]]) -> Study:
    def is_wanted(axis: str, value: Any) -> bool:
        """A model or a baseline goes by its name."""
        return axis not in wanted or str(getattr(value, "name", value)) in wanted[axis]

    def kept(axis: str, values: Any) -> Any:
        if isinstance(values, dict):
            return {name: value for name, value in values.items() if is_wanted(axis, name)}
        return [value for value in values if is_wanted(axis, value)]

    def keeps_import(source: Imported) -> bool:
        run = imported_run(part, source)
        place = {**run.at, **{axis: getattr(run, axis) for axis in SEEDS}}
        has_format = run.at.format != INAPPLICABLE
        return (not has_format or run.at.format in grounders) and all(
            is_wanted(axis, value)
            for axis, value in place.items()
            if not (axis == "grounder" and has_format) and value is not None
        )

    axis_of = {key: axis.name for axis in AXES.values() for key in axis.keys}
    axis_of |= {key: axis for axis, key in SEEDS.items()}
    changes = {key: kept(axis, getattr(part, key)) for key, axis in axis_of.items()}
    if part.mixes_tasks:  # A task that is no longer tested may still be trained on.
        changes |= {"tasks": part.tasks, "tested_on": kept("task", part.tested)}
    if part.sample_seeds and not changes["sample_seeds"]:
        changes["models"] = []  # With no sample seed, each would get one run.
    grounders = {
        fmt: names
        for fmt in changes["formats"]
        if (names := kept("grounder", part.grounders_of(fmt)))
    }
    changes |= {"formats": list(grounders), "grounders": grounders}
    parameters = part.format_parameters.items()
    changes["format_parameters"] = {fmt: values for fmt, values in parameters if fmt in grounders}
    changes["imported"] = [source for source in part.placed_imports() if keeps_import(source)]
    if wanted.keys() & set(axes_in("prompting", "decoding")):
        changes["baselines"] = []  # They lack these axes.
    return part.model_copy(update=changes)
