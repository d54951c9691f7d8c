"""What another grounder, or a tolerance, changes in the same generations."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ....experiments.design.conditions import TableSpec, first_grounders
from ....grounders.tolerance import COMBINED, ORDER, TOLERANCES
from ...data.evidence import Evidence
from ...data.runs import RunResult
from ..links import to_count
from ..measures import pooled
from ..pivot import table_by_condition
from ..registry import standard_table
from ..table import Cell, Table, linked, number, percent


@standard_table("grounders", "Where other grounders win and lose")
def grounders_table(evidence: Evidence, spec: TableSpec) -> Table:
    first = first_grounders(run.condition for run in evidence.runs)
    by_run = {(run.condition, run.seeds): run for run in evidence.runs}

    def baseline(run: RunResult) -> RunResult:
        at = run.condition
        return by_run[at.replace(grounder=first[at.study, at.format]), run.seeds]

    def rows(done: list[RunResult]) -> Iterator[list[Cell]]:
        against, changes = [*map(baseline, done)], {r: _changes(r, baseline(r)) for r in done}

        def cell(show: str, noun: str) -> Cell:
            amounts = {run: own[show] for run, own in changes.items()}
            return linked(number(sum(amounts.values())), to_count(show, amounts, noun, against))

        yield [
            Cell(against[0].condition.grounder),
            *(cell(show, "span") for show in ("won", "lost")),
            number(pooled(done, "fp") - pooled(against, "fp"), "+d"),
            *(cell(show, "document") for show in ("better", "worse")),
        ]

    others = [run for run in evidence.runs if baseline(run) is not run]
    header = ["gold won", "gold lost", "false positives", "documents better", "documents worse"]
    note = (
        "Against the format's first grounder, summed over runs. A document is better with fewer "
        "FP and FN."
    )
    return table_by_condition(others, spec, ["against", *header], rows, note, 1, ["grounder"])


def _changes(run: RunResult, baseline: RunResult) -> dict[str, int]:
    new, old = run.outcome, baseline.outcome
    more_errors = new.counts[:, 1:].sum(1) - old.counts[:, 1:].sum(1)
    return {
        "won": len(np.setdiff1d(new.found, old.found)),
        "lost": len(np.setdiff1d(old.found, new.found)),
        "better": int((more_errors < 0).sum()),
        "worse": int((more_errors > 0).sum()),
    }


@standard_table("tolerances", "What each tolerance recovered")
def tolerances_table(evidence: Evidence, spec: TableSpec) -> Table:
    def rows(done: list[RunResult]) -> Iterator[list[Cell]]:
        recovered, correct = (
            sum((Counter(run.outcome.figures[name]) for run in done), Counter())
            for name in ("recovered", "recovered_correct")
        )
        for name in (name for name in (*TOLERANCES, COMBINED, ORDER) if recovered[name]):
            amounts = {run: run.outcome.figures["recovered"].get(name) for run in done}
            count = linked(number(recovered[name]), to_count("candidate", amounts, tolerance=name))
            yield [
                Cell(name),
                count,
                number(correct[name]),
                percent(correct[name], recovered[name]),
            ]

    runs = [run for run in evidence.runs if "+" in run.condition.grounder or run.row["recovered"]]
    note = (
        "Candidates that a tolerance grounded or moved, summed over runs. Combined: no single one "
        "was enough. Order: its context was miscopied or fitted several places, so reading order "
        "chose. A tolerance that recovered nothing has no row."
    )
    header = ["tolerance", "recovered", "correct", "share correct"]
    return table_by_condition(runs, spec, header, rows, note, 1, ["grounder"])
