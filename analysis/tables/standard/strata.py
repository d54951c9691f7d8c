"""Scores within kinds of document. Descriptive only: nothing here is tested."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ....corpora import Document
from ....corpora.audit import nested_and_crossing, repeated_spans
from ....experiments.design.conditions import TableSpec
from ....scorers import Score
from ...data.evidence import Evidence, by_axes
from ..measures import marked
from ..pivot import row_axes
from ..registry import standard_table
from ..table import NOTHING, Cell, Table, names

_QUARTILES = ("Q1", "Q2", "Q3", "Q4")


class Stratification(NamedTuple):
    """A way to divide documents into strata.

    `assign` gives each document's stratum by number. Without it, the run's output decides.
    """

    strata: tuple[str, ...]
    meaning: str
    assign: Callable[[Sequence[Document]], Sequence[int]] | None


def _quartiles(values: list[float]) -> list[int]:
    """Equal values share a stratum, so strata can differ in size."""
    return np.searchsorted(np.percentile(values, [25, 50, 75]), values).tolist()


STRATIFICATIONS = {
    "length": Stratification(
        _QUARTILES,
        "Quartiles of characters, from the shortest documents.",
        lambda corpus: _quartiles([len(document.text) for document in corpus]),
    ),
    "density": Stratification(
        _QUARTILES,
        "Quartiles of gold spans per character, from the sparsest documents.",
        lambda corpus: _quartiles([len(set(d.spans)) / max(len(d.text), 1) for d in corpus]),
    ),
    "repeats": Stratification(
        ("no repeat", "repeat"),
        "A document has a repeat if the text of a gold span occurs in it more than once.",
        lambda corpus: [int(bool(repeated_spans(document))) for document in corpus],
    ),
    "overlap": Stratification(
        ("flat", "nested or crossing"),
        "By whether any two gold spans of the document overlap.",
        lambda corpus: [int(any(nested_and_crossing(document))) for document in corpus],
    ),
    "limit": Stratification(
        ("ended", "reached limit"), "By whether an output for the document reached its limit.", None
    ),
}


@standard_table("strata-length", "By document length", by="length")
@standard_table("strata-density", "By density of spans", by="density")
@standard_table("strata-repeats", "By repeated mentions", by="repeats")
@standard_table("strata-overlap", "By overlapping spans", by="overlap")
@standard_table("strata-limit", "By reaching the limit", by="limit")
def strata_table(evidence: Evidence, spec: TableSpec, by: str) -> Table:
    strata, meaning, assign = STRATIFICATIONS[by]

    @cache
    def of_corpus(corpus: tuple[str, str, str]) -> Sequence[int] | None:
        return assign and assign(evidence.corpora[corpus])

    runs = evidence.once_each()
    if not assign:  # Only a run with finish reasons can say which outputs reached the limit.
        runs = evidence.with_stage("generation").once_each()
        runs = [run for run in runs if not run.finished or run.row["truncated"] is not None]
    shown, fixed = row_axes(runs)
    rows = []
    for key, own in by_axes(runs, shown).items():
        done = [run for run in own if run.finished]
        sums = np.zeros((len(strata), 7), dtype=np.int64)
        for run in done:
            found = run.outcome
            places = np.array(of_corpus(run.condition.corpus) or found.truncated, dtype=np.int64)
            np.add.at(sums, places, np.c_[found.counts, found.relaxed, np.ones_like(places)])
        cells = [_cell(stratum, spec.digits) for stratum in sums.tolist()]
        rows.append(names(key) + [marked(cell, own) for cell in cells])
    note = f"F1 / relaxed F1 (documents × runs), from counts pooled over runs. {meaning}"
    return Table(spec.title, [*shown, *strata], rows, len(shown), note, fixed)


def _cell(sums: list[int], digits: int) -> Cell:
    if not (size := sums[6]):
        return Cell(NOTHING, {"F1": None, "relaxed F1": None, "size": 0})
    strict, relaxed = Score(*sums[:3]).f1, Score(*sums[3:6]).f1
    text = f"{strict:.{digits}f} / {relaxed:.{digits}f} ({size})"
    return Cell(text, {"F1": strict, "relaxed F1": relaxed, "size": size})
