"""What is wrong with the wrong spans, and which gold is missed. Counts are pooled over runs."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from heapq import nsmallest
from itertools import compress

import numpy as np

from ....experiments.design.conditions import TableSpec
from ....scorers.mistakes import SIZES
from ...data.evidence import Evidence
from ...data.gold import Gold
from ...data.runs import RunResult
from ..links import to_count
from ..pivot import table_by_condition
from ..registry import standard_table
from ..table import NOTHING, Cell, Table, linked, number, percent
from .labels import tasks_with_several_labels

Runs = Sequence[RunResult]

_SIDES, _DIRECTIONS = ("left", "right", "both"), ("too long", "too short", "shifted")
_FIFTHS = ("first fifth", "second", "third", "fourth", "last fifth")
# The most characters of a mention in each band.
_LENGTHS = {"1–5": 5, "6–10": 10, "11–20": 20, "21–40": 40, "over 40": np.inf}
_COMMONEST, _MOST_CHARACTERS = 5, 60


@standard_table("confusion", "Confusion of labels")
def confusion_table(evidence: Evidence, spec: TableSpec) -> Table:
    tasks = tasks_with_several_labels(evidence)
    runs = [run for run in evidence.once_each() if run.condition.task in tasks]
    labels = sorted({label for run in runs for label in run.outcome.figures["labels"]})

    def rows(done: Runs) -> Iterable[list[Cell]]:
        scores = [run.outcome.figures["labels"] for run in done]
        for gold in (label for label in labels if any(label in found for found in scores)):
            spans = sum(found[gold]["tp"] + found[gold]["fn"] for found in scores if gold in found)
            yield [Cell(gold), number(spans), *(cell(done, gold, given) for given in labels)]

    def cell(done: Runs, gold: str, given: str) -> Cell:
        def count(run: RunResult) -> int:
            if given == gold:
                return run.outcome.figures["labels"].get(gold, {}).get("tp", 0)
            return run.outcome.mistakes["confusion"].get(gold, {}).get(given, 0)

        amounts = {run: count(run) for run in done}
        show = "correct" if given == gold else "wrong_label"
        return linked(
            number(sum(amounts.values())), to_count(show, amounts, label=given, gold=gold)
        )

    note = "Predictions with the offsets of a gold span, by their label, summed over runs."
    header = ["gold label", "gold spans", *(f"as {label}" for label in labels)]
    return table_by_condition(runs, spec, header, rows, note, naming=1)


@standard_table("boundaries", "Boundary errors")
def boundaries_table(evidence: Evidence, spec: TableSpec) -> Table:
    gaps = ["gaps"] * any("gaps" in run.outcome.mistakes["boundaries"] for run in evidence.runs)

    def rows(done: Runs) -> Iterable[list[Cell]]:
        counts = _summed(run.outcome.mistakes["boundaries"] for run in done)
        if errors := sum(counts[side] for side in (*_SIDES, *gaps)):
            kinds = (*_SIDES, *gaps, *_DIRECTIONS, *SIZES)
            total = linked(
                number(errors), to_count("boundary", {run: run.row["boundary"] for run in done})
            )
            yield [total, *(percent(counts[kind], errors) for kind in kinds)]

    header = [
        "errors",
        "left end",
        "right end",
        "both ends",
        *["gaps only"] * len(gaps),
        *_DIRECTIONS,
    ]
    note = (
        "% of boundary errors, summed over runs and divided in three ways: by the end that is "
        "wrong, by how it lies against the nearest gold, and by the characters that it is off."
    )
    sizes = [f"off by {size}" for size in SIZES]
    return table_by_condition(evidence.once_each(), spec, [*header, *sizes], rows, note)


@standard_table("mentions", "The commonest missed and spurious mentions")
def mentions_table(evidence: Evidence, spec: TableSpec) -> Table:
    def missed(run: RunResult) -> Counter[str]:
        return Counter(compress(run.gold.mentions if run.gold else (), (~run.hits).tolist()))

    def rows(done: Runs) -> Iterable[list[Cell]]:
        yield [
            _commonest({run: missed(run) for run in done}, "missed"),
            _commonest({run: run.outcome.mistakes["spurious"] for run in done}, "spurious"),
            number(len(done)),
        ]

    runs = [run for run in evidence.once_each() if run.condition.corpus in evidence.quotable]
    note = (
        "With their counts, summed over runs. Missed: gold that was not found exactly. Spurious: "
        "a span that is near no gold span."
    )
    return table_by_condition(runs, spec, ["missed", "spurious", "runs"], rows, note, naming=2)


@standard_table("recall-position", "Recall by position")
def position_table(evidence: Evidence, spec: TableSpec) -> Table:
    note = "By where in its document a gold span starts."
    return _recall_table(evidence, spec, _FIFTHS, lambda gold: gold.positions * 5 // 1, note)


@standard_table("recall-length", "Recall by a mention's length")
def length_table(evidence: Evidence, spec: TableSpec) -> Table:
    def band(gold: Gold) -> np.ndarray:
        return np.searchsorted([*_LENGTHS.values()], gold.lengths)

    return _recall_table(evidence, spec, [*_LENGTHS], band, "By the characters of its mention.")


def _recall_table(
    evidence: Evidence,
    spec: TableSpec,
    bands: Sequence[str],
    band_of: Callable[[Gold], np.ndarray],
    meaning: str,
) -> Table:
    def cell(hits: np.ndarray) -> Cell:
        if not len(hits):
            return Cell(NOTHING, {"recall": None, "size": 0})
        recall = float(hits.mean())
        return Cell(
            f"{recall:.{spec.digits}f} ({len(hits)})", {"recall": recall, "size": len(hits)}
        )

    def rows(done: Runs) -> Iterable[list[Cell]]:
        hits = np.concatenate([run.hits for run in done])
        places = np.concatenate([band_of(run.gold) for run in done if run.gold])
        yield [cell(hits[places == place]) for place in range(len(bands))]

    note = f"Recall (distinct gold spans × runs). {meaning}"
    return table_by_condition(evidence.once_each(), spec, bands, rows, note)


def _summed(counts: Iterable[Mapping[str, int]]) -> Counter[str]:
    total = Counter[str]()
    for count in counts:
        total.update(count)
    return total


def _commonest(by_run: Mapping[RunResult, Mapping[str, int]], show: str) -> Cell:
    counts, texts, links = _summed(by_run.values()), [], []
    for mention in nsmallest(_COMMONEST, counts, key=lambda mention: (-counts[mention], mention)):
        texts.append(f"“{_shortened(mention)}” ({counts[mention]})")
        amounts = {run: found.get(mention) for run, found in by_run.items()}
        links += linked(Cell(texts[-1]), to_count(show, amounts, source=mention)).links
    return Cell(", ".join(texts) or NOTHING, links=tuple(links))


def _shortened(mention: str) -> str:
    return mention if len(mention) <= _MOST_CHARACTERS else f"{mention[:_MOST_CHARACTERS]}…"
