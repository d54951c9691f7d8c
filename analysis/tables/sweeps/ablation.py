"""The ablation table: each single change against the study's own settings."""

from ....experiments.design.conditions import TableSpec, without_ablation
from ....experiments.design.factors import ABLATION_FAMILY
from ....experiments.design.grouping import grouped
from ...data.evidence import Evidence
from ..caveats import caveats
from ..measures import measured
from ..registry import standard_table
from ..standard.differences import CONCLUSIONS, conclusion_cell, difference_cell, holm_cell
from ..table import NOTHING, Cell, Table, names
from .cells import placed_table, swept_cells, without


@standard_table("ablation", "Each change against the base")
def ablation_table(evidence: Evidence, spec: TableSpec) -> Table:
    cells = swept_cells(evidence)
    ablated = [factor.name for factor in evidence.factors if factor.kind == "ablate"]
    results = [
        result
        for result in evidence.contrasts
        if (result.contrast.family or "").rpartition(": ")[2] == ABLATION_FAMILY
        and result.contrast.b == without_ablation(result.contrast.a, evidence.factors)
        and result.contrast.b in cells
    ]
    rows = []
    for base, changes in grouped((result.contrast.b, result) for result in results).items():
        place = dict(without(base, *ablated))
        own = [Cell("base"), measured("f1", cells[base], spec.digits)]
        rows.append((place, [*own, *[Cell(NOTHING)] * 3]))
        for result in changes:
            at = result.contrast.a
            name = next(name for name in ablated if at.get(name) != base.get(name))
            figures = [
                measured("f1", cells[at], spec.digits),
                difference_cell(result, spec.digits),
                holm_cell(result),
                conclusion_cell(result),
            ]
            if any(run.diverged or run.stopped for run in cells[at] + cells[base]):
                figures[1:] = [Cell(NOTHING)] * 3
            rows.append((place, names([f"{name}: {base[name]} → {at[name]}"]) + figures))
    header = ["change", "F1", "ΔF1 [95% interval]", "Holm p", "conclusion"]
    notes = [
        "Each row changes one setting of the base. All changes are one Holm family, in which one "
        "that is missing or diverged counts as p = 1.",
        CONCLUSIONS.format(margin=evidence.statistics.margin),
        *caveats(results),
    ]
    return placed_table(spec.title, rows, header, 1, " ".join(notes))
