"""How small a difference each contrast could show, and what would show a smaller one."""

from ....experiments.design.conditions import TableSpec
from ...data.evidence import Evidence
from ...inference.comparison import Comparison
from ..registry import standard_table
from ..table import Cell, Table, names, number, shared_axes
from .differences import panels, runs_cell


@standard_table("power", "The smallest difference that could be detected")
def power_table(evidence: Evidence, spec: TableSpec) -> Table:
    rows = []
    for compared, panel in panels(evidence.contrasts).items():
        for place, result in panel:
            if (found := result.comparison) and found.detectable is not None:
                sizes = (
                    found.detectable,
                    found.detectable_with_more_documents,
                    found.detectable_with_more_runs,
                )
                figures = [runs_cell(result), *(number(s, f".{spec.digits}f") for s in sizes)]
                rows.append([*names([compared, place]), *figures, Cell(_advice(found))])
    header = ["runs", "detectable ΔF1", "with twice the documents", "with twice the runs"]
    note = (
        "The true difference that the overall test would find four times in five at the 5% level, "
        "before Holm's adjustment. It rests on the variances that were observed, so with few runs "
        "it is rough."
    )
    fixed = shared_axes([side for result in evidence.contrasts for side in result.contrast[:2]])
    return Table(spec.title, ["a − b", "within", *header, "more of"], rows, 2, note, fixed)


def _advice(found: Comparison) -> str:
    documents, runs = found.detectable_with_more_documents, found.detectable_with_more_runs
    if documents is None or runs is None:
        return "seeds were not measured"
    return "seeds" if runs < documents else "documents"
