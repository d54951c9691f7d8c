"""What a table can show of a group of runs. Scores are means over runs, and rates are pooled."""

import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from ...experiments.design.grouping import grouped
from ...scorers.fates import FATES, STAGES
from ...scorers.routes import ROUTES, UNGROUNDED
from ..data.runs import RunResult, why_unfinished
from .links import behind, to_count
from .table import (
    FEW_SPANS,
    NOTHING,
    Cell,
    linked,
    number,
    percent,
    shared_axes,
    with_gaps,
)

Runs = Sequence[RunResult]
Basis = Literal["runs", "labels", "documents", "queries", "candidates", "gold", "lists", "stages"]


class Measure(NamedTuple):
    """A column that a table can show. `basis` is what it is a mean or a percentage of."""

    heading: str
    basis: Basis | None
    cell: Callable[[Runs, int], Cell]


def measured(name: str, runs: Runs, digits: int = 3) -> Cell:
    done = [run for run in runs if run.finished]
    cell = MEASURES[name].cell(done, digits) if done else number(None)
    axes = shared_axes([run.condition for run in runs])
    cell = marked(cell, runs).about(name, axes)
    if _are_all_out(runs):
        return cell
    only = runs[0].condition if len({run.condition for run in runs}) == 1 else None
    return replace(cell, links=cell.links or behind(name, done, cell.text), condition=only)


def marked(cell: Cell, runs: Runs) -> Cell:
    """A figure from those of the runs that are finished, which says what became of the others."""
    cell = with_gaps(cell, sum(run.finished for run in runs), len(runs))
    return replace(cell, text=why_unfinished(runs)) if _are_all_out(runs) else cell


def _are_all_out(runs: Runs) -> bool:
    return all(run.diverged or run.stopped for run in runs)


def pooled(runs: Runs, *columns: str) -> int:
    return sum(run.row[column] or 0 for run in runs if run.finished for column in columns)


def mean_and_spread(values: Sequence[float], digits: int) -> Cell:
    mean = statistics.fmean(values)
    if len(values) == 1:
        return number(mean, f".{digits}f")
    spread = statistics.stdev(values)
    return Cell(f"{mean:.{digits}f} ± {spread:.{digits}f}", {"": mean, "sd": spread})


def means_by_seed(runs: Runs, values: Sequence[float]) -> list[float] | None:
    """Each seed's mean over the conditions that are pooled. None if their seeds differ."""
    by_seed = grouped((run.seeds, value) for run, value in zip(runs, values, strict=True))
    conditions = len({run.condition for run in runs})
    if any(len(own) != conditions for own in by_seed.values()):
        return None
    return [*map(statistics.fmean, by_seed.values())]


def _score(heading: str, column: str, *, spread: bool = False, over: Sequence[str] = ()) -> Measure:
    """`over` sums to the denominator of a precision."""

    def cell(runs: Runs, digits: int) -> Cell:
        if None in (values := [run.row[column] for run in runs]):
            return number(None)
        by_seed = means_by_seed(runs, values) if spread else None
        found = mean_and_spread(by_seed or [statistics.fmean(values)], digits)
        if over and min(pooled([run], *over) for run in runs) < FEW_SPANS:
            return Cell(f"† {found.text}", {**found.values, "few spans": True})
        return found

    return Measure(heading, "runs", cell)


def _rate(heading: str, basis: Basis, *parts: str, among: str | None = None) -> Measure:
    """`among` is the column of its denominator, where that is not all of the `basis`."""

    def cell(runs: Runs, _: int) -> Cell:
        runs = [run for run in runs if run.row[parts[0]] is not None]
        return percent(pooled(runs, *parts), pooled(runs, among or basis))

    return Measure(heading, basis, cell)


def _total(heading: str, column: str) -> Measure:
    def cell(runs: Runs, _: int) -> Cell:
        values = [run.row[column] for run in runs if run.row.get(column) is not None]
        return number(sum(values) if values else None, ".0f")

    return Measure(heading, None, cell)


def _commonest_rejection(runs: Runs, _: int) -> Cell:
    reasons = sum((Counter(run.outcome.figures["rejections"]) for run in runs), Counter())
    for why, times in reasons.most_common(1):
        amounts = {run: run.outcome.figures["rejections"].get(why) for run in runs}
        return linked(Cell(f"{why} ({times})"), to_count("item", amounts, "item", reason=why))
    return Cell(NOTHING)


def _mentions_gain(runs: Runs, digits: int) -> Cell:
    if any(run.row["mentions_f1"] is None for run in runs):
        return number(None)
    gains = (run.row["mentions_f1"] - run.row["span_f1"] for run in runs)
    return number(statistics.fmean(gains), f"+.{digits}f")


def _unseen_share(runs: Runs, _: int) -> Cell:
    """Of the gold as the protocol counts it."""
    runs = [run for run in runs if run.unseen_labels is not None]
    return percent(pooled(runs, "gold_unseen_labels"), pooled(runs, "tp", "fn"))


_PREDICTED = ("tp", "fp")

MEASURES = {
    "f1": _score("F1", "f1", spread=True),
    "precision": _score("precision", "precision", spread=True, over=_PREDICTED),
    "recall": _score("recall", "recall", spread=True),
    "ceiling": _score("ceiling", "ceiling"),
    "ceiling_precision": _score("ceiling's precision", "ceiling_precision"),
    "precision_with_ungrounded": _score(
        "precision*", "precision_with_ungrounded", over=_PREDICTED + UNGROUNDED
    ),
    "f1_with_ungrounded": _score("F1*", "f1_with_ungrounded"),
    "relaxed_precision": _score("relaxed precision", "relaxed_precision", over=_PREDICTED),
    "relaxed_recall": _score("relaxed recall", "relaxed_recall"),
    "relaxed_f1": _score("relaxed F1", "relaxed_f1", spread=True),
    "macro_f1": _score("macro F1", "macro_f1", spread=True)._replace(basis="labels"),
    **{f"{name}_f1": _score(f"{name} F1", f"{name}_f1") for name in ("exact", "partial", "type")},
    "f1_clean": _score("F1, clean", "f1_clean", spread=True),
    "f1_leaked": _score("F1, leaked", "f1_leaked", spread=True),
    "lenient_f1": _score("lenient F1", "lenient_f1"),
    "span_f1": _score("F1 by span", "span_f1", spread=True),
    "mentions_f1": _score("F1 by mentions", "mentions_f1", spread=True),
    "mentions_gain": Measure("gain", None, _mentions_gain),
    "f1_seen_labels": _score("F1, seen labels", "f1_seen_labels", spread=True),
    "f1_unseen_labels": _score("F1, unseen labels", "f1_unseen_labels", spread=True),
    "unseen_labels": Measure("gold of unseen labels", "gold", _unseen_share),
    **{
        f"{name}_with_gaps": _score(f"{heading}, with gaps", f"{name}_with_gaps", spread=True)
        for name, heading in (("f1", "F1"), ("precision", "P"), ("recall", "R"))
    },
    "auroc": _score("AUROC", "auroc", spread=True)._replace(basis=None),
    "ece": _score("ECE", "ece", spread=True)._replace(basis=None),
    "average_precision": _score("average precision", "average_precision", spread=True)._replace(
        basis=None
    ),
    "under_threshold": _total("under the threshold", "under_threshold"),
    "under_threshold_correct": _total("right, under the threshold", "under_threshold_correct"),
    "recall_seen": _score("seen recall", "recall_seen", spread=True),
    "recall_unseen": _score("unseen recall", "recall_unseen", spread=True),
    "seen": _rate("gold seen", "gold", "gold_seen"),
    "leaked": _rate("leaked", "documents", "leaked_documents"),
    "illegal_transitions": _total("illegal transitions", "illegal_transitions"),
    "syntax_valid": _rate("valid syntax", "documents", "syntax_valid"),
    "shape_valid": _rate("right shape", "documents", "shape_valid"),
    "fully_parsed": _rate("fully parsed", "documents", "fully_parsed"),
    "partly_parsed": _rate("partly parsed", "documents", "partly_parsed"),
    "no_candidate": _rate("no candidate", "documents", "no_candidate"),
    "queries_fully_parsed": _rate("queries parsed", "queries", "queries_fully_parsed"),
    "truncated": _rate(
        "reached limit", "queries", "queries_truncated", among="queries_with_finish_reason"
    ),
    "looped": _rate(
        "stopped in a loop", "queries", "queries_looped", among="queries_with_finish_reason"
    ),
    "failed": _rate("failed", "queries", "queries_failed"),
    "grounded": _rate("grounded", "candidates", *(r for r in ROUTES if r not in UNGROUNDED)),
    **{route: _rate(route.replace("_", " "), "candidates", route) for route in ROUTES},
    **{f"fate_{f}": _rate(f.replace("_", " "), "gold", f"fate_{f}") for f in FATES},
    **{f"f1_lost_{s}": _score(s, f"f1_lost_{s}")._replace(basis="stages") for s in STAGES},
    "inexpressible": _rate("inexpressible", "gold", "inexpressible"),
    "omitted": _rate("gold omitted", "gold", "omitted"),
    "in_order": _rate("in order", "lists", "lists_in_order"),
    "runs": Measure("runs", None, lambda runs, _: number(len(runs))),
    "candidates": _total("candidates", "candidates"),
    "rejected": _total("items rejected", "rejected"),
    "other_labels": _total("other labels", "other_labels"),
    "commonest_rejection": Measure("commonest reason", None, _commonest_rejection),
    "prompt_tokens": _total("prompt tokens", "prompt_tokens"),
    "output_tokens": _total("output tokens", "output_tokens"),
    "reasoning_tokens": _total("reasoning tokens", "reasoning_tokens"),
    "training_seconds": _total("training s", "training_seconds"),
    "generation_seconds": _total("generation s", "generation_seconds"),
}

# Of these, the highest is the best.
SCORES = {
    name
    for name, measure in MEASURES.items()
    if measure.basis in ("runs", "labels") and not name.startswith("ceiling")
}

_BASES = {
    "runs": "micro-averaged in a run, then the mean over runs (± one standard deviation)",
    "labels": "the mean over labels with a gold or a predicted span, then over runs",
    "stages": "the F1 lost there, which is what mending each in this order gains",
    "documents": "% of documents",
    "queries": "% of generations",
    "candidates": "% of accepted candidates",
    "gold": "% of gold spans",
    "lists": "% of lists with at least two mentions that the source has",
}


def explanation(measures: Sequence[str]) -> str:
    sentences = []
    for basis, meaning in _BASES.items():
        if own := [MEASURES[name].heading for name in measures if MEASURES[name].basis == basis]:
            listed = ", ".join(own)
            sentences.append(f"{listed[0].upper()}{listed[1:]}: {meaning}.")
    return " ".join(sentences)
