"""Whether results hold from seed to seed, and however the runs were served."""

from itertools import combinations
from typing import Literal

import numpy as np

from ....experiments.design.conditions import TableSpec
from ....experiments.design.grouping import grouped
from ...data.evidence import Evidence, by_axes
from ...data.runs import RunResult
from ..measures import marked, measured
from ..pivot import row_axes
from ..registry import standard_table
from ..table import NOTHING, Cell, Table, names, number, percent, with_gaps

Pair = tuple[RunResult, RunResult]


@standard_table("seeds", "F1 by training seed", kind="seed")
@standard_table("example-sets", "F1 by set of examples", kind="example_seed")
@standard_table("samples", "F1 by sample", kind="sample_seed")
def seeds_table(
    evidence: Evidence, spec: TableSpec, kind: Literal["seed", "example_seed", "sample_seed"]
) -> Table:
    runs = [run for run in evidence.once_each() if getattr(run, kind) is not None]
    seeds = sorted({getattr(run, kind) for run in runs})
    shown, fixed = row_axes(runs)
    rows = []
    for key, own in by_axes(runs, shown).items():
        by_seed = grouped((getattr(run, kind), run) for run in own)
        scores = [run.row["f1"] for run in own if run.finished]
        extent = number(None)
        if scores:
            low, high = min(scores), max(scores)
            text = f"{low:.{spec.digits}f}–{high:.{spec.digits}f}"
            extent = Cell(text, {"low": low, "high": high})
        rows.append(
            [
                *names(key),
                *(
                    measured("f1", by_seed[s], spec.digits) if s in by_seed else Cell(NOTHING)
                    for s in seeds
                ),
                measured("f1", own, spec.digits),
                marked(extent, own),
            ]
        )
    word = {"seed": "seed", "example_seed": "set", "sample_seed": "sample"}[kind]
    header = [*shown, *(f"{word} {seed}" for seed in seeds), "mean", "range"]
    note = "F1 of each run, and the mean ± one standard deviation."
    return Table(spec.title, header, rows, len(shown), note, fixed)


@standard_table("agreement", "Agreement between ways of serving")
def agreement_table(evidence: Evidence, spec: TableSpec) -> Table:
    """Pairs runs that differ only in how they were served, under the first grounder they share."""
    pairs: dict[tuple[str, str, str], Pair] = {}
    for own in grouped(((r.question, r.condition.grounder), r) for r in evidence.runs).values():
        for a, b in combinations(own, 2):
            if _serving(a) != _serving(b):
                pairs.setdefault((a.question, _serving(a), _serving(b)), (a, b))
    shown, fixed = row_axes([a for a, _ in pairs.values()], ["study"])
    fixed.pop("study", None)
    rows = []
    for served, own in grouped((f"{k[2]} − {k[1]}", pair) for k, pair in pairs.items()).items():
        groups = grouped((a.condition.on(shown), (a, b)) for a, b in own)
        shifts = []
        for key, members in groups.items():
            shifts.append(shift := _shift(members))
            cells = [*_agreement(members), number(shift, "+.4f")]
            rows.append(names([served, *key]) + _marked(cells, members))
        sizes = [abs(shift) for shift in shifts if shift is not None]
        for title, size in (("all, largest shift", max), ("all, mean shift", np.mean)):
            cells = [*_agreement(own), number(float(size(sizes)) if sizes else None, ".4f")]
            rows.append(names([served, title, *[""] * (len(shown) - 1)]) + _marked(cells, own))
    header = ["served", *shown, "same output", "same spans", "same counts", "shift in F1"]
    note = (
        "% of documents whose raw output, set of grounded spans, and TP, FP and FN are the same "
        "in both runs. The shift is in mean F1; the last two rows take its size over conditions."
    )
    return Table(spec.title, header, rows, len(shown) + 1, note, fixed)


def _serving(run: RunResult) -> str:
    drafts = run.provenance.get("draft_tokens")
    drafting = f", drafts of {drafts}" if drafts else ""
    return f"{run.provenance['engine']} × {run.provenance['concurrency']}{drafting}"


def _finished(pairs: list[Pair]) -> list[Pair]:
    return [(a, b) for a, b in pairs if a.finished and b.finished]


def _agreement(pairs: list[Pair]) -> list[Cell]:
    outcomes = [(a.outcome, b.outcome) for a, b in _finished(pairs)]
    same = [
        sum((a.outputs == b.outputs).sum() for a, b in outcomes),
        sum((a.spans == b.spans).sum() for a, b in outcomes),
        sum((a.counts == b.counts).all(1).sum() for a, b in outcomes),
    ]
    return [percent(int(count), sum(len(a.ids) for a, _ in outcomes)) for count in same]


def _shift(pairs: list[Pair]) -> float | None:
    shifts = [b.row["f1"] - a.row["f1"] for a, b in _finished(pairs)]
    return float(np.mean(shifts)) if shifts else None


def _marked(cells: list[Cell], pairs: list[Pair]) -> list[Cell]:
    return [with_gaps(cell, len(_finished(pairs)), len(pairs)) for cell in cells]
