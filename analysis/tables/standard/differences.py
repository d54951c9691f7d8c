"""Contrasts as tables, and as the panels of a forest plot."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from ....experiments.design.conditions import Contrast, TableSpec, axes_among, label, varying
from ....experiments.design.grouping import grouped
from ....scorers.counts import MENTIONS
from ....scorers.fates import STAGES
from ...data.evidence import ContrastResult, Evidence
from ...wording import BY_MENTIONS
from ..caveats import caveats
from ..registry import standard_table
from ..table import MISSING, NOTHING, SIGNIFICANT, Cell, Table, names, number, shared_axes

Panels = dict[str, list[tuple[str, ContrastResult]]]

_GAP = Cell(MISSING, {"": None})
CONCLUSIONS = (
    "The interval and the test cover documents and runs together. Better or worse: Holm p is 0.05 "
    "or less. Equivalent: otherwise, if the interval is inside ±{margin}."
)
POOLING = (
    "A pooled difference gives each task the same weight. Documents are resampled within each "
    "task, and each seed counts once. It is about these tasks, and no others."
)


def panels(results: Sequence[ContrastResult]) -> Panels:
    """By what is compared; each contrast is named by where it is compared."""
    sides = [side for result in results for side in result.contrast[:2]]
    places = varying(sides, axes_among(sides, ["grounder"]))

    def place(contrast: Contrast) -> str:
        differing = _differing(contrast)
        shown = [axis for axis in places if axis not in differing]
        shown += ["task"] if contrast.tasks else []
        a, b = contrast[:2]
        if a.stages != b.stages:  # Only the side with more stages has a place on every axis.
            a, b = sorted((a, b), key=lambda side: -len(side.stages))
            shown.append("format")
        # Either side may have a factor that the other lacks.
        a = a.replace(**b.factors | a.factors)
        if "grounder" not in differing:
            return label(a, shown, " · ")
        return " · ".join(a.on(axis for axis in axes_among([a]) if axis in (*shown, "format")))

    def named(result: ContrastResult) -> str:
        scored = BY_MENTIONS if result.protocol == MENTIONS else ""
        return " · ".join(filter(None, [place(result.contrast), scored]))

    return grouped((" − ".join(sides_of(r.contrast)), (named(r), r)) for r in results)


def _differing(contrast: Contrast) -> list[str]:
    axes = varying(contrast[:2])
    return [axis for axis in axes if axis != "grounder" or "format" not in axes]


def sides_of(contrast: Contrast) -> list[str]:
    """Each by what tells it from the other."""
    axes = _differing(contrast)
    axes = [axis for axis in axes if axis != "study"] or axes
    return [label(side, axes) for side in contrast[:2]]


def interval_cell(low: float | None, high: float | None, digits: int, sign: str = "+") -> Cell:
    text = NOTHING if low is None else f"[{low:{sign}.{digits}f}, {high:{sign}.{digits}f}]"
    return Cell(text, {"low": low, "high": high})


def difference_cell(
    result: ContrastResult, digits: int, *, as_published: bool = False, reverse: bool = False
) -> Cell:
    if (found := result.comparison) is None:
        return _GAP
    difference, low, high = found.difference, found.overall_ci_low, found.overall_ci_high
    if as_published:
        low, high = found.ci_low, found.ci_high
    if reverse:
        difference, low, high = 0 - difference, 0 - high, 0 - low
    is_marked = result.conclusion in ("better", "worse") and not as_published
    return replace(estimate_cell(difference, low, high, digits), mark=SIGNIFICANT * is_marked)


def estimate_cell(difference: float, low: float, high: float, digits: int) -> Cell:
    interval = interval_cell(low, high, digits)
    return Cell(f"{difference:+.{digits}f} {interval.text}", {"": difference, **interval.values})


def holm_cell(result: ContrastResult, *, as_published: bool = False) -> Cell:
    if result.comparison is None:
        return _GAP
    if result.no_p_value_reason and as_published:
        return Cell("no test", {"": None})
    cell = number(result.p_holm if as_published else result.overall_p_holm, ".4f")
    if result.provisional:
        return Cell(f"≤ {cell.text}", {**cell.values, "provisional": True})
    return cell


def conclusion_cell(result: ContrastResult) -> Cell:
    return Cell((result.conclusion or "not tested") if result.comparison else MISSING)


def runs_cell(result: ContrastResult) -> Cell:
    if (found := result.comparison) is None:
        return Cell(MISSING, {"a": None, "b": None})
    return Cell(f"{found.runs_a}, {found.runs_b}", {"a": found.runs_a, "b": found.runs_b})


def _gaps(results: Sequence[ContrastResult]) -> Iterator[str]:
    if not all(result.contrast.family for result in results):
        yield "A contrast outside every family gets its interval only."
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


@standard_table("differences", "Differences in F1")
def differences_table(evidence: Evidence, spec: TableSpec) -> Table:
    if evidence.as_published:
        return by_the_papers_method(evidence, spec)

    def figures(result: ContrastResult) -> list[Cell]:
        estimate = difference_cell(result, spec.digits)
        stages = Cell(", ".join(result.main_stages[:2]) or NOTHING)
        return [estimate, holm_cell(result), conclusion_cell(result), runs_cell(result), stages]

    results = evidence.contrasts
    header = ["ΔF1 [95% interval]", "Holm p", "conclusion", "runs", "mostly from"]
    notes = [
        CONCLUSIONS.format(margin=evidence.statistics.margin),
        *_gaps(results),
        *caveats(results),
    ]
    return table_by_contrast(results, spec, header, figures, " ".join(notes))


@standard_table("pooled", "Differences in F1, as means over tasks")
def pooled_table(evidence: Evidence, spec: TableSpec) -> Table:
    results = [result for result in evidence.contrasts if result.contrast.tasks]
    tasks = [*dict.fromkeys(task for result in results for task in result.contrast.tasks)]

    def figures(result: ContrastResult) -> list[Cell]:
        each = (number(result.by_task.get(task), f"+.{spec.digits}f") for task in tasks)
        tested = difference_cell(result, spec.digits), holm_cell(result), conclusion_cell(result)
        return [*each, *tested]

    header = [*tasks, "mean [95% interval]", "Holm p", "conclusion"]
    notes = [POOLING, CONCLUSIONS.format(margin=evidence.statistics.margin), *caveats(results)]
    return table_by_contrast(results, spec, header, figures, " ".join(notes))


@standard_table("differences-by-stage", "The stages that each difference in F1 comes from")
def by_stage_table(evidence: Evidence, spec: TableSpec) -> Table:
    def figures(result: ContrastResult) -> list[Cell] | None:
        if not (result.comparison and result.by_stage):
            return None
        shares = result.comparison.difference, *map(result.by_stage.get, STAGES)
        return [number(share, f"+.{spec.digits}f") for share in shares]

    note = (
        "The F1 that b lost at each stage, less what a lost. These sum to ΔF1, and are not tested."
    )
    return table_by_contrast(evidence.contrasts, spec, ["ΔF1", *STAGES], figures, note)


@standard_table("paper-differences", "Differences in F1 by the paper's method", on_request=True)
def by_the_papers_method(evidence: Evidence, spec: TableSpec) -> Table:
    header = ["ΔF1", "95% interval", "with seeds", "Holm p", "verdict"]

    def figures(result: ContrastResult) -> list[Cell]:
        if (found := result.comparison) is None:
            return [_GAP] * 4 + [Cell(MISSING)]
        return [
            number(found.difference, f"+.{spec.digits}f"),
            interval_cell(found.ci_low, found.ci_high, spec.digits),
            interval_cell(found.seeds_ci_low, found.seeds_ci_high, spec.digits),
            holm_cell(result, as_published=True),
            Cell(found.verdict or "no verdict"),
        ]

    results = evidence.contrasts
    notes = [
        "“95% interval”, “Holm p” and “verdict” cover documents only; “with seeds” also resamples "
        "runs. The verdict rests on the interval, which is not adjusted for the number of tests.",
        *_gaps(results),
        *caveats(results),
    ]
    for reason in filter(None, dict.fromkeys(result.no_p_value_reason for result in results)):
        notes.append(f"Where {reason}, it keeps its place in its Holm family as p = 1.")
    return table_by_contrast(results, spec, header, figures, " ".join(notes))
