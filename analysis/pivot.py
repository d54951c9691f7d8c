"""Measures by condition: the general table, of which most others are cases."""

from collections.abc import Sequence
from typing import Any

from .axes import axes_except
from .conditions import TableSpec, distinguishing, label, varying, within
from .differences import difference_cell
from .findings import Findings, by_axes
from .measures import MEASURES, explanation, measured
from .runs import RunResult
from .table import NOTHING, Cell, Table, names, shared_axes


def row_axes(runs: Sequence[RunResult], taken: Sequence[str] = ()) -> tuple[list[str], Any]:
    """The axes that name rows, and the values of those that all rows share."""
    conditions = [run.condition for run in runs]
    free = axes_except(*taken)
    always = {at.naming_axis for at in conditions}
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


def pivot(findings: Findings, spec: TableSpec, *, every_grounder: bool = False) -> Table:
    named = every_grounder or "grounder" in (*spec.where, *spec.across)
    runs = findings.runs if named else findings.once_each()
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
    if spec.difference:
        sides = ("/".join(spec.difference[side].values()) for side in "ab")
        header.append(f"{' − '.join(sides)} [95% interval]")
    rows = []
    for key, own in by_axes(runs, shown).items():
        row, cells = names(key), by_axes(own, spec.across)
        for group in groups:
            row += [
                measured(measure, cells[group], spec.digits) if group in cells else Cell(NOTHING)
                for measure in spec.measures
            ]
        rows.append(row + ([_difference(findings, own, spec)] if spec.difference else []))
    pooling = f"Pooled over {' and '.join(f'{axis}s' for axis in spec.pool)}." if spec.pool else ""
    note = " ".join(filter(None, [explanation(spec.measures), pooling, spec.note]))
    return Table(spec.title, header, rows, len(shown), note, fixed)


def _difference(findings: Findings, row: list[RunResult], spec: TableSpec) -> Cell:
    def side(name: str) -> object:
        where = {axis: [value] for axis, value in (spec.difference or {})[name].items()}
        # Runs come in the study's order, so the first has the grounder meant by default.
        return next((r.condition for r in row if within(r.condition, where)), None)

    wanted = side("a"), side("b")
    for result in findings.contrasts:
        if result.contrast[:2] in (wanted, wanted[::-1]):
            cell = difference_cell(result, spec.digits, reverse=result.contrast[:2] != wanted)
            return cell.about("difference", result.contrast.a)
    return Cell(NOTHING)
