"""Whether a system knows when it is wrong."""

from ....experiments.design.conditions import TableSpec
from ...data.evidence import Evidence
from ...data.runs import RunResult
from ..measures import measured
from ..pivot import table_by_condition
from ..registry import standard_table
from ..table import Cell, Table

_COLUMNS = {
    "f1": "F1",
    "auroc": "AUROC",
    "ece": "ECE",
    "average_precision": "average precision",
    "under_threshold": "under the threshold",
    "under_threshold_correct": "of those, right",
}
_NOTE = (
    "AUROC is the chance that a right span has more confidence than a wrong one. ECE is the mean "
    "gap between confidence and precision, in ten bins. They and average precision are of all "
    "predicted spans, before any threshold, and are means over runs. The counts are sums."
)


@standard_table("confidence", "Confidence")
def confidence_table(evidence: Evidence, spec: TableSpec) -> Table:
    def rows(done: list[RunResult]) -> list[list[Cell]]:
        return [[measured(name, done, spec.digits) for name in _COLUMNS]]

    confident = {run.condition for run in evidence.runs if run.outcome.ranking}
    runs = [run for run in evidence.runs if run.condition in confident]
    return table_by_condition(runs, spec, [*_COLUMNS.values()], rows, _NOTE)
