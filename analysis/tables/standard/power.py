"""How small a difference each contrast could show, and what would show a smaller one."""

from ....experiments.design.conditions import TableSpec
from ...data.evidence import ContrastResult, Evidence
from ..registry import standard_table
from ..table import Cell, Table, number
from .differences import runs_cell, table_by_contrast


@standard_table("power", "The smallest difference that could be detected")
def power_table(evidence: Evidence, spec: TableSpec) -> Table:
    def figures(result: ContrastResult) -> list[Cell] | None:
        if not (found := result.comparison) or found.detectable is None:
            return None
        doubled = found.detectable_with_more_documents, found.detectable_with_more_runs
        sizes = (number(size, f".{spec.digits}f") for size in (found.detectable, *doubled))
        return [runs_cell(result), *sizes, Cell(_advice(*doubled))]

    header = ["runs", "detectable ΔF1", "with twice the documents", "with twice the runs"]
    note = (
        "The true difference that the overall test would find four times in five at the 5% level, "
        "before Holm's adjustment. It rests on the variances that were observed, so with few runs "
        "it is rough."
    )
    return table_by_contrast(evidence.contrasts, spec, [*header, "more of"], figures, note)


def _advice(documents: float | None, runs: float | None) -> str:
    if documents is None or runs is None:
        return "seeds were not measured"
    return "seeds" if runs < documents else "documents"
