"""Measures by condition: the general table, of which most others are cases."""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from ...experiments.design.conditions import (
    Condition,
    TableSpec,
    axes_among,
    distinguishing,
    label,
    varying,
    within,
)
from ...experiments.design.factors import SELECTED
from ...experiments.design.grouping import grouped
from ..data.evidence import ContrastResult, Evidence, by_axes
from ..data.runs import RunResult
from ..wording import listed
from .best import with_the_best
from .caveats import unmeasured_seeds
from .measures import MEASURES, explanation, marked, measured
from .standard.differences import difference_cell
from .table import NOTHING, Cell, Table, names, number, shared_axes


class _RowContrast(NamedTuple):
    """The contrast behind a row's difference. `reverse` if the study declared it as b minus a."""

    result: ContrastResult
    reverse: bool


def row_axes(runs: Sequence[RunResult], taken: Sequence[str] = ()) -> tuple[list[str], Any]:
    """The axes that name rows, and the values of those that all rows share."""
    conditions = [run.condition for run in runs]
    free = axes_among(conditions, taken)
    always = {at.naming_axis for at in conditions}
    always |= {name for run in runs for name in run.chosen}
    shown = [axis for axis in free if axis in always or varying(conditions, [axis])]
    # A grounder needs no column where it only follows from the format.
    by_format = by_axes(runs, ["format"]).values()
    if all(len({run.condition.grounder for run in own}) == 1 for own in by_format) and all(
        label(axes, ["format"]) in (axes["format"], "") for axes in conditions
    ):
        shown = [axis for axis in shown if axis != "grounder"]
    elif "grounder" in free and "format" in free and "grounder" not in shown:
        shown.append("grounder")
    fixed = {axis: value for axis, value in shared_axes(conditions).items() if axis not in shown}
    fixed.pop("grounder", None)
    if len(protocols := {run.protocol for run in runs}) == 1:
        fixed["scoring"] = protocols.pop()
    return shown, fixed


def row_names(axes: Sequence[str], runs: Sequence[RunResult]) -> list[Cell]:
    """A selected value is named where all the row's runs have the same."""
    values = dict(zip(axes, runs[0].condition.on(axes), strict=True))
    for name in values.keys() & runs[0].chosen.keys():
        if len({run.chosen.get(name) for run in runs}) == 1:
            values[name] = f"{runs[0].chosen[name]} ({SELECTED})"
    return names(values.values())


def table_by_condition(
    runs: Sequence[RunResult],
    spec: TableSpec,
    header: Sequence[str],
    rows_of: Callable[[list[RunResult]], Iterable[list[Cell]]],
    note: str,
    naming: int = 0,
    always: Sequence[str] = (),
) -> Table:
    """`rows_of` takes a condition's finished runs, and its first `naming` cells are names.

    The axes in `always` are shown even where all rows share them.
    """
    shown, fixed = row_axes(runs)
    shown, rows = [*dict.fromkeys([*shown, *always])], []
    for planned in by_axes(runs, shown).values():
        done = [run for run in planned if run.finished]
        for row in rows_of(done) if done else ():
            figures = (marked(cell, planned) for cell in row[naming:])
            rows.append([*row_names(shown, planned), *row[:naming], *figures])
    return Table(spec.title, [*shown, *header], rows, len(shown) + naming, note, fixed)


def pivot(evidence: Evidence, spec: TableSpec, *, every_grounder: bool = False) -> Table:
    named = every_grounder or "grounder" in (*spec.where, *spec.across)
    runs = evidence.runs if named else evidence.once_each()
    # Formats across the columns take their grounders with them, unless there are several each.
    taken = [
        *spec.across,
        *spec.pool,
        *(["grounder"] if "format" in spec.across and not named else []),
    ]
    shown, fixed = row_axes(runs, taken)
    groups = {key: own[0].condition for key, own in by_axes(runs, spec.across).items()}
    labelled = distinguishing(groups.values(), spec.across)
    header = list(shown)
    for axes in groups.values():
        group = label(axes, labelled)
        headings = [MEASURES[measure].heading for measure in spec.measures]
        header += (
            [group] if group and len(headings) == 1 else [f"{group} {h}".strip() for h in headings]
        )
    by_row = by_axes(runs, shown)
    rows = []
    for row_runs in by_row.values():
        row, cells = row_names(shown, row_runs), by_axes(row_runs, spec.across)
        for group in groups:
            row += [
                measured(measure, cells[group], spec.digits) if group in cells else Cell(NOTHING)
                for measure in spec.measures
            ]
        rows.append(row)
    if spec.average:
        count = len(spec.measures)
        header += [
            "average" if count == 1 else f"average {MEASURES[m].heading}" for m in spec.measures
        ]
        for row in rows:
            row += [_average(row[len(shown) + n :: count], spec) for n in range(count)]
    rows = with_the_best(rows, () if evidence.as_published else evidence.contrasts)
    filled = {cell.measure for row in rows for cell in row if cell.text != NOTHING}
    notes = [explanation([measure for measure in spec.measures if measure in filled])]
    if spec.average:
        notes.append(f"The average gives each {' and '.join(spec.across)} the same weight.")
    if spec.pool:
        pooled = " and ".join(f"{axis}s" for axis in spec.pool)
        notes.append(
            f"Pooled over {pooled}. Any ± is between seeds, each a mean over the {pooled}."
        )
    if spec.difference:
        contrasts = [_contrast(evidence, row_runs, spec) for row_runs in by_row.values()]
        results = [contrast.result for contrast in contrasts if contrast]
        compared = " − ".join("/".join(spec.difference[side].values()) for side in "ab")
        header.append(f"{compared} [95% interval]")
        for row, contrast in zip(rows, contrasts, strict=True):
            row.append(_difference(contrast, spec.digits, evidence.as_published))
        if any(result.several_runs for result in results):
            covered = "only" if evidence.as_published else "and runs together"
            notes.append(f"The interval covers documents {covered}.")
        notes += unmeasured_seeds(results)
    note = " ".join(filter(None, [*notes, spec.note]))
    what = listed(MEASURES[measure].heading for measure in spec.measures)
    by = f" by {listed([*shown, *spec.across])}" if shown or spec.across else ""
    title = spec.title or f"{what[0].upper()}{what[1:]}{by}"
    return Table(title, header, rows, len(shown), note, fixed)


def _average(cells: Sequence[Cell], spec: TableSpec) -> Cell:
    """Blank unless each has all its runs, since the others would be an easier or a harder set."""
    kind = "%" if "%" in cells[0].values else ""
    values: list[Any] = [cell.values.get(kind) for cell in cells]
    if None in values or any(cell.values.get("missing runs") for cell in cells):
        return number(None)
    text = f"{fmean(values):.1f}%" if kind else f"{fmean(values):.{spec.digits}f}"
    place = {axis: value for axis, value in cells[0].axes.items() if axis not in spec.across}
    return Cell(text, {kind: fmean(values)}, f"average {cells[0].measure}", place)


def _contrast(evidence: Evidence, row: list[RunResult], spec: TableSpec) -> _RowContrast | None:
    def side(name: str) -> list[Condition]:
        where = {axis: [value] for axis, value in (spec.difference or {})[name].items()}
        found = grouped((r.condition.task, r.condition) for r in row if within(r.condition, where))
        # Runs come in the study's order, so the first has the grounder meant by default.
        return [own[0] for own in found.values()]

    a, b = {*side("a")}, {*side("b")}
    for result in evidence.contrasts:
        sides = [{*own} for own in zip(*result.contrast.pairs, strict=True)]
        if sides in ([a, b], [b, a]):
            return _RowContrast(result, reverse=sides != [a, b])
    return None


def _difference(contrast: _RowContrast | None, digits: int, as_published: bool) -> Cell:
    if contrast is None:
        return Cell(NOTHING)
    cell = difference_cell(
        contrast.result, digits, as_published=as_published, reverse=contrast.reverse
    )
    return cell.about("difference", contrast.result.contrast.a)
