"""The best score on each test set, and those that were tested against it and are worse."""

from collections.abc import Sequence
from dataclasses import replace

from ...experiments.design.grouping import grouped
from ..data.evidence import ContrastResult
from .measures import SCORES
from .table import WORSE, Cell


def with_the_best(rows: list[list[Cell]], contrasts: Sequence[ContrastResult]) -> list[list[Cell]]:
    rivals = grouped(
        ((cell.measure, cell.axes.get("task"), cell.axes.get("split")), cell)
        for row in rows
        for cell in row
        if (cell.measure or "").removeprefix("average ") in SCORES
        if cell.values.get("") is not None
        and not cell.values.keys() & {"missing runs", "few spans"}
    )
    beaten = {
        result.contrast[:2][:: 1 if result.conclusion == "better" else -1]
        for result in contrasts
        if result.conclusion in ("better", "worse")
    }
    changed: dict[int, Cell] = {}
    for (measure, *_), cells in rivals.items():
        top = max(cell.values[""] for cell in cells)
        best = [cell for cell in cells if cell.values[""] == top]
        for cell in cells if len(best) < len(cells) else ():
            is_worse = measure == "f1" and any(
                (own.condition, cell.condition) in beaten for own in best
            )
            changed[id(cell)] = replace(cell, is_best=cell.values[""] == top, mark=WORSE * is_worse)
    return [[changed.get(id(cell), cell) for cell in row] for row in rows]
