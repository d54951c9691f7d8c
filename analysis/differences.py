"""Contrasts as a table, and as the panels of a forest plot."""

from collections.abc import Sequence

from .axes import AXES, axes_except
from .conditions import Contrast, TableSpec, label, varying
from .findings import ContrastResult, Findings, grouped
from .table import MISSING, NOTHING, Cell, Table, names, number, shared_axes

Panels = dict[str, list[tuple[str, ContrastResult]]]

_GAP = Cell(MISSING, {"": None})


def panels(results: Sequence[ContrastResult]) -> Panels:
    """By what is compared; each contrast is named by where it is compared."""
    sides = [side for result in results for side in result.contrast[:2]]
    places = varying(sides, axes_except("grounder"))

    def place(contrast: Contrast) -> str:
        differing = _differing(contrast)
        shown = [axis for axis in places if axis not in differing]
        a, b = contrast[:2]
        if a.stages != b.stages:  # Only the side with more stages has a place on every axis.
            return label(max(a, b, key=lambda side: len(side.stages)), [*shown, "format"], " · ")
        if "grounder" not in differing:
            return label(a, shown, " · ")
        return " · ".join(a.on(axis for axis in AXES if axis in (*shown, "format")))

    return grouped((_compared(r.contrast), (place(r.contrast), r)) for r in results)


def _differing(contrast: Contrast) -> list[str]:
    axes = varying(contrast[:2])
    return [axis for axis in axes if axis != "grounder" or "format" not in axes]


def _compared(contrast: Contrast) -> str:
    axes = _differing(contrast)
    axes = [axis for axis in axes if axis != "study"] or axes
    return " − ".join(label(side, axes) for side in contrast[:2])


def _interval(low: float | None, high: float | None, digits: int) -> Cell:
    text = NOTHING if low is None else f"[{low:+.{digits}f}, {high:+.{digits}f}]"
    return Cell(text, {"low": low, "high": high})


def difference_cell(result: ContrastResult, digits: int, *, reverse: bool = False) -> Cell:
    if (found := result.comparison) is None:
        return _GAP
    values = (found.difference, found.ci_low, found.ci_high)
    difference, low, high = (0 - values[n] for n in (0, 2, 1)) if reverse else values
    interval = _interval(low, high, digits)
    return Cell(f"{difference:+.{digits}f} {interval.text}", {"": difference, **interval.values})


def holm_cell(result: ContrastResult) -> Cell:
    cell = number(result.p_holm, ".4f")
    if result.provisional:
        return Cell(f"≤ {cell.text}", {**cell.values, "provisional": True})
    return cell


def differences_table(findings: Findings, spec: TableSpec) -> Table:
    results, digits = findings.contrasts, spec.digits
    seeds = any(r.comparison and r.comparison.seeds_ci_low is not None for r in results)
    rows = []
    for compared, own in panels(results).items():
        for place, result in own:
            row = names([compared, place])
            if found := result.comparison:
                row += [
                    number(found.difference, f"+.{digits}f"),
                    _interval(found.ci_low, found.ci_high, digits),
                    *([_interval(found.seeds_ci_low, found.seeds_ci_high, digits)] * seeds),
                    holm_cell(result),
                    Cell(found.verdict),
                ]
            rows.append(row if found else [*row, *[_GAP] * (4 + seeds)])
    header = [
        "a − b",
        "within",
        "ΔF1",
        "95% interval",
        *["with seeds"] * seeds,
        "Holm p",
        "verdict",
    ]
    note = (
        "A contrast outside every family gets its interval only. The verdict rests on the "
        "interval, which is not adjusted for the number of tests."
    )
    if seeds:
        note += " The interval resamples documents; “with seeds” also resamples runs."
    if any(result.comparison is None for result in results):
        note += (
            " A contrast is missing until all its runs are finished. Until then it counts in its "
            "family as p = 1, and ≤ marks the adjusted values that can still fall."
        )
    fixed = shared_axes([side for result in results for side in result.contrast[:2]])
    return Table(spec.title, header, rows, 2, note, fixed)
