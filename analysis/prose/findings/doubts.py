"""Whatever should make a reader distrust a figure."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ....scorers.notices import MISLEADING_GAP, strictness_notices
from ...data.evidence import Evidence
from ...data.runs import Row
from ...tables.caveats import caveats
from ...tables.links import behind
from ...tables.table import FEW_SPANS
from ...wording import counted
from .sentences import Sentence, namer

_FEW_DOCUMENTS = 50
_NOTABLE_SHARE = 0.05


class _Doubt(NamedTuple):
    """One reason for caution.

    `size` is above 0 in a run that it applies to. `worst` words the run where it is largest.
    """

    what: str
    table: str
    size: Callable[[Row], float]
    worst: Callable[[Row], str]
    measure: str = ""


def _share(column: str, whole: str) -> Callable[[Row], float]:
    return lambda row: (row[column] or 0) / (row[whole] or 1)


def _of(column: str, whole: str) -> Callable[[Row], str]:
    return lambda row: f"{row[column]} of {row[whole]}"


def _lenient_gain(row: Row) -> float:
    return row["lenient_f1"] - row["f1"] if strictness_notices(row["f1"], row["lenient_f1"]) else 0


_DOUBTS = (
    _Doubt(
        "Some answers failed, and their gold counts as missed",
        "scores",
        _share("queries_failed", "queries"),
        _of("queries_failed", "queries"),
        "failed",
    ),
    _Doubt(
        "F1 says more about the wrapping of the answers than about their spans",
        "scores",
        _lenient_gain,
        lambda row: f"{row['f1']:.3f} as written, and {row['lenient_f1']:.3f} when lenient",
        "fully_parsed",
    ),
    _Doubt(
        "Many outputs were cut off at their limit",
        "parsing",
        lambda row: _share("queries_truncated", "queries")(row) - _NOTABLE_SHARE,
        _of("queries_truncated", "queries"),
        "truncated",
    ),
    _Doubt(
        "F1 is flattered, because ungrounded candidates are no false positives",
        "scores",
        lambda row: row["f1"] - row["f1_with_ungrounded"] - MISLEADING_GAP,
        lambda row: f"{row['f1']:.3f}, or {row['f1_with_ungrounded']:.3f} with them counted",
        "grounded",
    ),
    _Doubt(
        "F1 is far higher by mentions, as it is scored here, than by span",
        "protocols",
        lambda row: row["f1"] - row["span_f1"] - MISLEADING_GAP,
        lambda row: f"{row['f1']:.3f}, or {row['span_f1']:.3f} by span",
    ),
    _Doubt(
        "Items with other labels than the task's are left out of precision",
        "scores",
        lambda row: _share("other_labels", "candidates")(row) - _NOTABLE_SHARE,
        lambda row: counted(row["other_labels"], "item"),
        "other_labels",
    ),
    _Doubt(
        "Some scored documents are leaked from training",
        "leakage",
        _share("leaked_documents", "documents"),
        _of("leaked_documents", "documents"),
    ),
    _Doubt(
        "Even a perfect model would miss much of the gold",
        "scores",
        lambda row: 0 if row["ceiling"] is None else 1 - _NOTABLE_SHARE - row["ceiling"],
        lambda row: f"its ceiling is {row['ceiling']:.3f}",
    ),
    _Doubt(
        "Precision rests on too few spans to interpret",
        "scores",
        lambda row: FEW_SPANS - row["tp"] - row["fp"],
        lambda row: counted(row["tp"] + row["fp"], "span"),
    ),
)


def doubts(evidence: Evidence) -> Iterator[Sentence]:
    planned = evidence.once_each()
    runs, name = [run for run in planned if run.finished], namer([r.condition for r in planned])
    if missing := sum(run.is_missing for run in planned):
        yield Sentence(f"{missing} of {len(planned)} runs are missing.", "scores")
    sizes = {(run.condition.task, run.condition.split): run.row for run in runs}
    for (task, split), row in sizes.items():
        if not row["gold"]:
            yield Sentence(f"{task} ({split}) has no gold span, so every F1 on it is 0.", "corpora")
        elif row["documents"] < _FEW_DOCUMENTS:
            documents = counted(row["documents"], "document")
            yield Sentence(f"{task} ({split}) has only {documents}, so F1 is rough.", "corpora")
    yield from (Sentence(text, "differences") for text in caveats(evidence.contrasts))
    for doubt in _DOUBTS:
        if affected := [run for run in runs if doubt.size(run.row) > 0]:
            worst = max(affected, key=lambda run: doubt.size(run.row))
            text = (
                f"{doubt.what}, in {len(affected)} of {counted(len(runs), 'run')}. The worst is "
                f"{name(worst.condition)}: {doubt.worst(worst.row)}."
            )
            yield Sentence(text, doubt.table, behind(doubt.measure, [worst], ""))
