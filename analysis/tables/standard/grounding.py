"""What another grounder, or a tolerance, changes in the same generations."""

from collections import Counter
from functools import partial

import numpy as np

from ....experiments.design.conditions import TableSpec, first_grounders
from ....grounders.tolerance import COMBINED, ORDER, TOLERANCES
from ...data.evidence import Evidence, by_axes
from ...data.runs import RunResult
from ..links import to_differences, to_documents
from ..pivot import row_axes
from ..registry import standard_table
from ..table import Table, linked, names, number, percent, with_gaps


@standard_table("grounders", "Where other grounders win and lose")
def grounders_table(evidence: Evidence, spec: TableSpec) -> Table:
    first = first_grounders(run.condition for run in evidence.runs)
    by_run = {(run.condition, run.seeds): run for run in evidence.runs}

    def baseline(run: RunResult) -> RunResult:
        at = run.condition
        return by_run[at.replace(grounder=first[at.study, at.format]), run.seeds]

    others = [run for run in evidence.runs if baseline(run) is not run]
    shown, fixed = _with_grounder(others)
    rows = []
    for key, own in by_axes(others, shown).items():
        done = [(run.outcome, baseline(run).outcome) for run in own if run.finished]
        counts = [
            sum(len(np.setdiff1d(new.found, old.found)) for new, old in done),
            sum(len(np.setdiff1d(old.found, new.found)) for new, old in done),
            sum(int(new.counts[:, 1].sum() - old.counts[:, 1].sum()) for new, old in done),
        ]
        errors = [new.counts[:, 1:].sum(1) - old.counts[:, 1:].sum(1) for new, old in done]
        counts += [sum(int((sign * own > 0).sum()) for own in errors) for sign in (-1, 1)]
        cells = [number(n, "+d" if column == 2 else "") for column, n in enumerate(counts)]
        cells = [linked(c, partial(to_differences, a=own[0], b=baseline(own[0]))) for c in cells]
        against = baseline(own[0]).condition.grounder
        rows.append(names([*key, against]) + [with_gaps(c, len(done), len(own)) for c in cells])
    header = ["gold won", "gold lost", "false positives", "documents better", "documents worse"]
    note = (
        "Against the format's first grounder, summed over runs. A document is better with fewer "
        "FP and FN."
    )
    return Table(spec.title, [*shown, "against", *header], rows, len(shown) + 1, note, fixed)


@standard_table("tolerances", "What each tolerance recovered")
def tolerances_table(evidence: Evidence, spec: TableSpec) -> Table:
    runs = [run for run in evidence.runs if "+" in run.condition.grounder or run.row["recovered"]]
    shown, fixed = _with_grounder(runs)
    rows = []
    for key, own in by_axes(runs, shown).items():
        done = [run.outcome.figures for run in own if run.finished]
        recovered, correct = (
            sum((Counter(figures[name]) for figures in done), Counter())
            for name in ("recovered", "recovered_correct")
        )
        for name in (name for name in (*TOLERANCES, COMBINED, ORDER) if recovered[name]):
            view = partial(to_documents, run=own[0], show="any", within="reason")
            cells = [
                linked(number(recovered[name]), partial(view, search=f"tolerance: {name}")),
                number(correct[name]),
                percent(correct[name], recovered[name]),
            ]
            rows.append(names([*key, name]) + [with_gaps(c, len(done), len(own)) for c in cells])
    note = (
        "Candidates that a tolerance grounded or moved, summed over runs. Combined: no single one "
        "was enough. Order: its context was miscopied or fitted several places, so reading order "
        "chose. A tolerance that recovered nothing has no row."
    )
    header = [*shown, "tolerance", "recovered", "correct", "share correct"]
    return Table(spec.title, header, rows, len(shown) + 1, note, fixed)


def _with_grounder(runs: list[RunResult]) -> tuple[list[str], dict[str, str]]:
    shown, fixed = row_axes(runs)
    return [*dict.fromkeys([*shown, "grounder"])], fixed
