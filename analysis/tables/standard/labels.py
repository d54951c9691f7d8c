"""F1 for each label of a task that has several."""

from ....experiments.design.conditions import TableSpec
from ...data.evidence import Evidence, by_axes
from ..measures import explanation, marked, mean_and_spread, measured
from ..pivot import row_axes
from ..registry import standard_table
from ..table import Table, names, number


def tasks_with_several_labels(evidence: Evidence) -> set[str]:
    return {run.condition.task for run in evidence.runs if len(run.outcome.figures["labels"]) > 1}


@standard_table("labels", "F1 by label")
def labels_table(evidence: Evidence, spec: TableSpec) -> Table:
    tasks = tasks_with_several_labels(evidence)
    runs = [run for run in evidence.runs if run.condition.task in tasks]
    labels = sorted({label for run in runs for label in run.outcome.figures["labels"]})
    shown, fixed = row_axes(runs)
    rows = []
    for key, own in by_axes(runs, shown).items():
        done, cells = [run.outcome.figures["labels"] for run in own if run.finished], []
        for label in labels:
            scores = [found[label]["f1"] for found in done if label in found]
            cell = mean_and_spread(scores, spec.digits) if scores else number(None)
            cells.append(marked(cell, own))
        rows.append([*names(key), *cells, measured("macro_f1", own, spec.digits)])
    header = [*shown, *labels, "macro F1"]
    return Table(spec.title, header, rows, len(shown), explanation(["macro_f1"]), fixed)
