"""The cells of a sweep, and differences between them."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from ....experiments.design.axes import INAPPLICABLE
from ....experiments.design.conditions import Axes, Condition, axes_among, varying
from ...data.evidence import Evidence
from ...data.runs import Runs, by_condition, samples_each
from ...inference.statistics import Difference, mean_difference
from ..table import Cell, Table, names, shared_axes


def swept_cells(evidence: Evidence) -> dict[Condition, Runs]:
    """The conditions that have a factor, under each format's first grounder."""
    return by_condition(run for run in evidence.once_each() if run.condition.factors)


def mean_f1(runs: Runs) -> float | None:
    """None unless all are finished: the seeds that are left would flatter one that diverged."""
    return fmean(run.row["f1"] for run in runs) if all(run.finished for run in runs) else None


def difference_over(pairs: Sequence[tuple[Runs, Runs]], evidence: Evidence) -> Difference:
    a, b = ([[run.outcome.counts for run in pair[side]] for pair in pairs] for side in (0, 1))
    statistics = evidence.statistics.model_dump(include={"resamples", "seed"})
    return mean_difference(a, b, **statistics, samples=samples_each(pairs[0][0]))


def placed_table(
    title: str,
    rows: Iterable[tuple[Axes, list[Cell]]],
    header: Sequence[str],
    naming: int,
    note: str,
) -> Table:
    """Each row opens with the axes in which the rows' places differ, then `naming` more names."""
    rows = list(rows)
    places = [place for place, _ in rows]
    shown = varying(places, axes_among(places, ["grounder"]))
    fixed = {axis: value for axis, value in shared_axes(places).items() if axis != "grounder"}
    cells = [names(at.get(axis, INAPPLICABLE) for axis in shown) + rest for at, rest in rows]
    return Table(title, [*shown, *header], cells, len(shown) + naming, note, fixed)


def without(at: Axes, *axes: str) -> tuple[tuple[str, str], ...]:
    """The rest of a place, to group by."""
    return tuple((axis, value) for axis, value in at.items() if axis not in axes)
