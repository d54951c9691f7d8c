"""F1 for each label of a task that has several."""

from .conditions import TableSpec
from .findings import Findings, by_axes
from .measures import explanation, mean_and_spread, measured
from .pivot import row_axes
from .table import Table, names, number, with_gaps


def tasks_with_several_labels(findings: Findings) -> set[str]:
    return {run.condition.task for run in findings.runs if len(run.outcome.figures["labels"]) > 1}


def labels_table(findings: Findings, spec: TableSpec) -> Table:
    tasks = tasks_with_several_labels(findings)
    runs = [run for run in findings.runs if run.condition.task in tasks]
    labels = sorted({label for run in runs for label in run.outcome.figures["labels"]})
    shown, fixed = row_axes(runs)
    rows = []
    for key, own in by_axes(runs, shown).items():
        done, cells = [run.outcome.figures["labels"] for run in own if run.finished], []
        for label in labels:
            scores = [found[label]["f1"] for found in done if label in found]
            cell = mean_and_spread(scores, spec.digits) if scores else number(None)
            cells.append(with_gaps(cell, len(done), len(own)))
        rows.append([*names(key), *cells, measured("macro_f1", own, spec.digits)])
    header = [*shown, *labels, "macro F1"]
    return Table(spec.title, header, rows, len(shown), explanation(["macro_f1"]), fixed)
