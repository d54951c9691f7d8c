"""From a built-in name or a YAML file to a checked suite, or a checked site."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from ...corpora.errors import SpanrefError, at_keys, first_fault, log, prefixed, unknown
from ...corpora.files import read_text
from ...corpora.plugins import load_plugin
from ..settings.analyses import Analyses
from ..settings.catalogue import Catalogue, ReportNames
from ..settings.files import Content, beside_its_file, parse_yaml, read_study, source_of_study
from ..settings.schema import Parts, Study
from ..settings.sections import as_list
from ..settings.sites import Site
from .changes import with_change
from .grid import Cell, Grid
from .levels import Changes, read_factors
from .narrowing import Narrowing
from .searching import check_search
from .suite import Suite, assemble
from .votes import planned_votes

S = TypeVar("S", bound=Analyses)

_SITES = Path(__file__).parents[1] / "sites"
_NOT_OF_A_CELL = ("sweep", "ablate", "select", "search", "contrasts", "tables")


def load_suite(
    name_or_path: str | Path, catalogue: Catalogue, narrowing: Narrowing | None = None
) -> Suite:
    narrowing = narrowing or Narrowing()
    content = read_study(name_or_path)
    unmatched: list[str] = []
    suite = _checked(content, catalogue, unmatched)
    # In the file as written, a rule that matches nothing is a mistake. After a change it is not.
    if unmatched:
        raise SpanrefError(unmatched[0])
    if narrowing.models or narrowing.changes:
        suite = _checked(narrowing.replaced(content, suite), catalogue, unmatched)
        narrowing.check_none_is_swept(suite)
        for fault in unmatched:
            log.warning(f"after your changes, a rule no longer applies in full: {fault}")
    source = source_of_study(name_or_path)
    return replace(narrowing.narrowed(suite), changes=narrowing.described(), source=source)


def load_site(name_or_path: str | Path | None, suite: Suite) -> Site:
    """The site file, if there is one, under the study's own `slurm` keys."""
    if name_or_path is None:
        return Site().under(suite.slurm)
    built_in = {path.stem: path for path in _SITES.glob("*.yaml")}
    path = built_in.get(str(name_or_path), Path(name_or_path).expanduser())
    if not path.is_file():
        raise SpanrefError(f"no such file, and {unknown('site', str(name_or_path), built_in)}")
    content = parse_yaml(read_text(path), path) or {}
    try:
        return Site.model_validate(content).under(suite.slurm)
    except ValidationError as error:
        raise SpanrefError(_fault_in(error, content, str(path))) from None


def _checked(content: Content, catalogue: Catalogue, unmatched: list[str]) -> Suite:
    file = _file_of(content)
    for plugin in as_list(content.get("plugins")):
        if isinstance(plugin, str | Path):
            load_plugin(beside_its_file(plugin))
    heading = validated(Parts if "parts" in content else Study, content, catalogue)
    grid = _grid(heading, content, catalogue) if isinstance(heading, Study) else None
    members = [_checked(part, catalogue, unmatched) for part in content.get("parts", ())]
    top_level: list[str] = []
    with prefixed(str(file)):
        suite = assemble(heading, grid, members, top_level)
    unmatched += [f"{file}: {fault}" for fault in top_level]
    return suite


def _grid(study: Study, content: Content, catalogue: Catalogue) -> Grid:
    plain = {key: value for key, value in content.items() if key not in _NOT_OF_A_CELL}

    def changed(changes: Changes) -> Study:
        cell = plain
        for dotted, value in changes.items():
            cell = with_change(cell, dotted, value, getattr(dotted, "place", dotted))
        return validated(Study, cell, catalogue)

    levels = {found.factor.name: found for found in read_factors(content, study, changed)}

    @cache
    def study_of(cell: Cell) -> Study:
        # Two ablations may reach one key, and the one at the study's own value must not undo it.
        moved = (levels[n].changes[value] for n, value in cell if value != levels[n].factor.own)
        return changed({dotted: item for changes in moved for dotted, item in changes.items()})

    grid = Grid(study, tuple(levels.values()), study_of)
    _ = grid.cells  # Values that are valid alone may not be so together.
    _check_sampling(grid, _file_of(content))
    with prefixed(_file_of(content)):
        check_search(grid)
    return _with_votes(grid, _file_of(content)) if study.votes else grid


def _check_sampling(grid: Grid, file: str) -> None:
    """A sweep may set the temperature, so its cells are judged together."""
    cells = [cell.generation for cell in grid.cells.values()]
    samples = any(cell.temperature for cell in cells)
    if not samples and (grid.study.sample_seeds or any(cell.top_p < 1 for cell in cells)):
        idle = "sample_seeds" if grid.study.sample_seeds else "generation.top_p"
        raise SpanrefError(f"{file}: `{idle}` needs a `generation.temperature` above 0")


def _with_votes(grid: Grid, file: str) -> Grid:
    votes, runs = [], [run for run in grid.runs if not grid.only_searches(run.at)]
    for vote in grid.study.votes:
        with prefixed(f"{file}: the vote {vote.system!r}"):
            votes += planned_votes(vote, runs, [f.name for f in grid.factors if f.tuned])
    return replace(grid, declared_votes=tuple(votes))


def validated(schema: type[S], content: Content, catalogue: ReportNames) -> S:
    try:
        return schema.model_validate(content, context=catalogue)
    except ValidationError as error:
        raise SpanrefError(_fault_in(error, content, _file_of(content))) from None


def _file_of(content: Content) -> str:
    return getattr(content.get("name"), "place", "the study")


def _fault_in(error: ValidationError, content: Content, file: str) -> str:
    keys, message = first_fault(error)
    fault = error.errors()[0]
    if keys and fault["type"] != "value_error" and isinstance(fault["input"], str):
        message += f" (found {str(fault['input'])!r})"
    return f"{_place_of(keys, content, file)}: {at_keys(keys, message)}"


def _place_of(keys: Sequence[str | int], content: Any, place: str) -> str:
    """Where the deepest of `keys` that the content has was written."""
    for key in keys:
        if isinstance(content, dict) and key in content:
            place = getattr(next(written for written in content if written == key), "place", place)
        elif not (isinstance(content, list) and isinstance(key, int)):
            break
        content = content[key]  # pyright: ignore[reportArgumentType, reportCallIssue]
        place = getattr(content, "place", place)
    return place
