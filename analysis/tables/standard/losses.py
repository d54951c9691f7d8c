"""The table of each adapter's losses in training."""

from ....experiments.design.conditions import TableSpec
from ...data.evidence import Evidence
from ..registry import standard_table
from ..sweeps.cells import placed_table
from ..table import NOTHING, Cell, Table, names, number


@standard_table("losses", "Losses in training")
def losses_table(evidence: Evidence, spec: TableSpec) -> Table:
    rows = []
    for curve in evidence.curves:
        development = list(curve.development.values())
        losses = [curve.first, curve.last, min(development, default=None)]
        losses.append(development[-1] if development else None)
        counts = [curve.development_examples or None, len(curve.training), curve.kept_step]
        figures = [*(number(loss, ".3g") for loss in losses), *map(number, counts)]
        rows.append((curve.at, [*names([curve.seed]), *figures, Cell(curve.fault or NOTHING)]))
    header = ["seed", "training, first", "training, last", "development, best", "development, last"]
    header += ["development examples", "steps", "step kept", "fault"]
    note = (
        "Training loss is a mean over the first three steps, and over the last tenth. Development "
        "loss is on target tokens, so it is comparable only within a format. Unless the best epoch "
        "is kept, it is measured on a sample."
    )
    return placed_table(spec.title, rows, header, 1, note)
