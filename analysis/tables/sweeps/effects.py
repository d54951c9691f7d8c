"""The effect of each swept factor, averaged over the other factors."""

from collections.abc import Iterator, Mapping

from ....experiments.design.axes import INAPPLICABLE
from ....experiments.design.conditions import Axes, Condition, TableSpec
from ....experiments.design.factors import Factor
from ....experiments.design.grouping import grouped
from ...data.evidence import Evidence
from ...data.runs import Runs, samples_each, why_unfinished
from ...inference.statistics import FEWEST_DOCUMENTS
from ..registry import standard_table
from ..standard.differences import estimate_cell
from ..table import Cell, Table, names, number
from .cells import difference_over, mean_f1, placed_table, swept_cells

ALL_FORMATS = "all"
# Runs that differ on these have other documents or other seeds, so they are never averaged.
_APART = ("study", "task", "split", "system", "regime")


@standard_table("effects", "The effect of each factor")
def effects_table(evidence: Evidence, spec: TableSpec) -> Table:
    cells, rows = swept_cells(evidence), []
    for place, conditions in grouped((at.on(_APART), at) for at in cells).items():
        where: dict[str, str] = dict(zip(_APART, place, strict=True))
        for factor in evidence.factors:
            if factor.kind == "sweep" and factor.study == where["study"]:
                having = {
                    at: cells[at] for at in conditions if at.get(factor.name) in factor.values
                }
                rows += _effects(factor, having, where, evidence, spec.digits)
    header = ["factor", "change", "format", "ΔF1 [95% interval]", "cells", "seeds"]
    note = (
        "The mean change in F1 over the pairs of cells that differ only in that factor. A pair "
        "with a missing, stopped or diverged run is left out. The interval covers documents and "
        "seeds together, and is not adjusted for the number of effects."
    )
    if any(row[-1].values[""] == 1 for _, row in rows):
        note += " With one seed, seeds were not measured: it covers documents only."
    if any(len(runs[0].outcome.ids) in range(1, FEWEST_DOCUMENTS) for runs in cells.values()):
        note += f" On fewer than {FEWEST_DOCUMENTS} documents it is too narrow."
    return placed_table(spec.title, rows, header, 3, note)


def _effects(
    factor: Factor, cells: Mapping[Condition, Runs], where: Axes, evidence: Evidence, digits: int
) -> Iterator[tuple[Axes, list[Cell]]]:
    """Each value against the study's own, or else against the first."""
    reference = factor.own if factor.own in factor.values else factor.values[0]
    for value in (value for value in factor.values if value != reference):
        pairs = [
            (runs, cells[other])
            for at, runs in cells.items()
            if at[factor.name] == value
            and (other := at.replace(**{factor.name: reference})) in cells
        ]
        by_format = grouped((a[0].condition.format, (a, b)) for a, b in pairs)
        if len(by_format.keys() - {INAPPLICABLE}) > 1:
            by_format = {ALL_FORMATS: pairs} | by_format
        for fmt, planned in by_format.items():
            done = [pair for pair in planned if None not in map(mean_f1, pair)]
            effect = Cell(why_unfinished([run for a, b in planned for run in (*a, *b)]), {"": None})
            if done:
                effect = estimate_cell(*difference_over(done, evidence), digits)
            count = f"{len(done)} of {len(planned)}" if len(done) < len(planned) else str(len(done))
            figures = [effect, Cell(count, {"": len(done), "of": len(planned)})]
            change = names([factor.name, f"{reference} → {value}", fmt])
            seeds = len(planned[0][0]) // samples_each(planned[0][0])
            yield where, [*change, *figures, number(seeds)]
