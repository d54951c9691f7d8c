"""Contrasts as a table, and as the panels of a forest plot."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from ....experiments.design.conditions import Contrast, TableSpec, axes_among, label, varying
from ....experiments.design.grouping import grouped
from ...data.evidence import ContrastResult, Evidence
from ...inference.comparison import Comparison
from ..caveats import caveats
from ..registry import standard_table
from ..table import MISSING, NOTHING, Cell, Table, names, number, shared_axes

Panels = dict[str, list[tuple[str, ContrastResult]]]

_GAP = Cell(MISSING, {"": None})
_NO_VERDICT = "no verdict"


def panels(results: Sequence[ContrastResult]) -> Panels:
    """By what is compared; each contrast is named by where it is compared."""
    sides = [side for result in results for side in result.contrast[:2]]
    places = varying(sides, axes_among(sides, ["grounder"]))

    def place(contrast: Contrast) -> str:
        differing = _differing(contrast)
        shown = [axis for axis in places if axis not in differing]
        a, b = contrast[:2]
        if a.stages != b.stages:  # Only the side with more stages has a place on every axis.
            a, b = sorted((a, b), key=lambda side: -len(side.stages))
            shown.append("format")
        # Either side may have a factor that the other lacks.
        a = a.replace(**b.factors | a.factors)
        if "grounder" not in differing:
            return label(a, shown, " · ")
        return " · ".join(a.on(axis for axis in axes_among([a]) if axis in (*shown, "format")))

    return grouped((_compared(r.contrast), (place(r.contrast), r)) for r in results)


def _differing(contrast: Contrast) -> list[str]:
    axes = varying(contrast[:2])
    return [axis for axis in axes if axis != "grounder" or "format" not in axes]


def _compared(contrast: Contrast) -> str:
    axes = _differing(contrast)
    axes = [axis for axis in axes if axis != "study"] or axes
    return " − ".join(label(side, axes) for side in contrast[:2])


def interval_cell(low: float | None, high: float | None, digits: int) -> Cell:
    text = NOTHING if low is None else f"[{low:+.{digits}f}, {high:+.{digits}f}]"
    return Cell(text, {"low": low, "high": high})


def leads_with_overall(results: Sequence[ContrastResult]) -> bool:
    """With one run a side throughout their families, the overall figures repeat the plain ones."""
    return any(r.several_runs or r.overall_p_holm != r.p_holm for r in results)


def difference_cell(
    result: ContrastResult, digits: int, *, overall: bool = False, reverse: bool = False
) -> Cell:
    if (found := result.comparison) is None:
        return _GAP
    difference, low, high = found.difference, found.ci_low, found.ci_high
    if overall:
        low, high = found.overall_ci_low, found.overall_ci_high
    if reverse:
        difference, low, high = 0 - difference, 0 - high, 0 - low
    return estimate_cell(difference, low, high, digits)


def estimate_cell(difference: float, low: float, high: float, digits: int) -> Cell:
    interval = interval_cell(low, high, digits)
    return Cell(f"{difference:+.{digits}f} {interval.text}", {"": difference, **interval.values})


def holm_cell(result: ContrastResult, *, overall: bool = False) -> Cell:
    if result.no_p_value_reason and not overall:
        return Cell("no test", {"": None})
    cell = number(result.overall_p_holm if overall else result.p_holm, ".4f")
    if result.provisional:
        return Cell(f"≤ {cell.text}", {**cell.values, "provisional": True})
    return cell


def verdict_cell(result: ContrastResult, *, overall: bool = False) -> Cell:
    if (found := result.comparison) is None:
        return Cell(MISSING)
    return Cell((found.overall_verdict if overall else found.verdict) or _NO_VERDICT)


def runs_cell(result: ContrastResult) -> Cell:
    if (found := result.comparison) is None:
        return Cell(MISSING, {"a": None, "b": None})
    return Cell(f"{found.runs_a}, {found.runs_b}", {"a": found.runs_a, "b": found.runs_b})


def _columns(
    results: Sequence[ContrastResult], digits: int, overall: bool
) -> dict[str, list[Cell]]:
    def column(cell: Callable[[Comparison], Cell]) -> list[Cell]:
        return [cell(result.comparison) if result.comparison else _GAP for result in results]

    columns = {"ΔF1": column(lambda c: number(c.difference, f"+.{digits}f"))}
    if overall:
        columns["overall interval"] = column(
            lambda c: interval_cell(c.overall_ci_low, c.overall_ci_high, digits)
        )
        columns["overall Holm p"] = [holm_cell(result, overall=True) for result in results]
        columns["overall verdict"] = [verdict_cell(result, overall=True) for result in results]
        columns["runs"] = [runs_cell(result) for result in results]
    columns["95% interval"] = column(lambda c: interval_cell(c.ci_low, c.ci_high, digits))
    if any(result.several_runs for result in results):
        columns["with seeds"] = column(
            lambda c: interval_cell(c.seeds_ci_low, c.seeds_ci_high, digits)
        )
    columns["Holm p"] = [holm_cell(result) if result.comparison else _GAP for result in results]
    columns["verdict"] = [verdict_cell(result) for result in results]
    return columns


def _notes(results: Sequence[ContrastResult], overall: bool) -> Iterator[str]:
    if overall:
        yield (
            "Quote the overall columns: their 95% interval, test and verdict cover documents and "
            "runs together. The columns after “runs” are the paper's method."
        )
    if any(result.several_runs for result in results):
        yield (
            "“95% interval”, “Holm p” and “verdict” cover documents only; “with seeds” also "
            "resamples runs."
        )
    if not all(result.contrast.family for result in results):
        yield "A contrast outside every family gets its interval only."
    yield "The verdict rests on the interval, which is not adjusted for the number of tests."
    yield from caveats(results)
    if any(result.comparison is None for result in results):
        yield (
            "A contrast is missing until all its runs are finished. Until then it counts in its "
            "family as p = 1, and ≤ marks the adjusted values that can still fall."
        )


def table_by_contrast(
    results: Sequence[ContrastResult],
    spec: TableSpec,
    header: Iterable[str],
    figures_of: Callable[[ContrastResult], list[Cell] | None],
    note: str,
) -> Table:
    """A contrast with no figures has no row."""
    rows = [
        [*names([compared, place]), *figures]
        for compared, panel in panels(results).items()
        for place, result in panel
        if (figures := figures_of(result))
    ]
    fixed = shared_axes([side for result in results for side in result.contrast[:2]])
    return Table(spec.title, ["a − b", "within", *header], rows, 2, note, fixed)


@standard_table("differences", "Differences")
def differences_table(evidence: Evidence, spec: TableSpec) -> Table:
    results = evidence.contrasts
    overall = leads_with_overall(results) and not evidence.as_published
    columns = _columns(results, spec.digits, overall)
    rows = dict(zip(results, map(list, zip(*columns.values(), strict=True)), strict=True))
    return table_by_contrast(results, spec, columns, rows.get, " ".join(_notes(results, overall)))
