"""Links from a figure to exactly what it counts, as the report's address spells them."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import urlencode

from ...scorers.fates import FATES, STAGES
from ...scorers.routes import ROUTES, UNGROUNDED
from ..data.runs import RunResult
from ..wording import counted
from .table import Link

Amount = Callable[[RunResult], int | None]


class _View(NamedTuple):
    """What the document browser is to show, how much of it a run has, and of what."""

    show: str
    amount: Amount
    noun: str = "span"
    which: str = ""


def _short_of(column: str, whole: str = "documents") -> Amount:
    return lambda run: None if run.row[column] is None else run.row[whole] - run.row[column]


def _counted_in(*columns: str) -> Amount:
    return lambda run: sum(run.row[column] or 0 for column in columns)


def _charged_to(stage: str) -> Amount:
    return lambda run: run.outcome.mistakes["by_stage"][stage]


def _of_other_labels(run: RunResult) -> int:
    """Those of a file of spans are left out before it is stored."""
    return run.row["other_labels"] if "parse" in run.stages else 0


# A share of what passed a stage leads to what did not.
_VIEWS = {
    **{route: _View(route, _counted_in(route)) for route in (*ROUTES, "omitted")},
    **{f"fate_{fate}": _View(f"fate_{fate}", _counted_in(f"fate_{fate}")) for fate in FATES},
    **{f"f1_lost_{stage}": _View(f"lost_{stage}", _charged_to(stage)) for stage in STAGES},
    "f1": _View(
        "charged",
        lambda run: sum(run.outcome.mistakes["by_stage"].values()),
        which="wrong or not found",
    ),
    "recall": _View("missed", _short_of("fate_found", "gold"), which="not found"),
    "candidates": _View("candidate", _counted_in("candidates")),
    "grounded": _View("ungrounded", _counted_in(*UNGROUNDED), which="not grounded"),
    "syntax_valid": _View("invalid", _short_of("syntax_valid"), "document", "with invalid syntax"),
    "shape_valid": _View("misshapen", _short_of("shape_valid"), "document", "of a wrong shape"),
    "fully_parsed": _View("rejected", _short_of("fully_parsed"), "document", "not fully parsed"),
    "partly_parsed": _View("partly_parsed", _counted_in("partly_parsed"), "document"),
    "no_candidate": _View("empty", _counted_in("no_candidate"), "document"),
    "queries_fully_parsed": _View(
        "faulty", _short_of("queries_fully_parsed", "queries"), "output", "not fully parsed"
    ),
    "truncated": _View("truncated", _counted_in("queries_truncated"), "output"),
    "looped": _View("looped", _counted_in("queries_looped"), "output"),
    "failed": _View("failed", _counted_in("queries_failed"), "output"),
    "rejected": _View("item", _counted_in("rejected"), "item"),
    "other_labels": _View("other_label", _of_other_labels, "item"),
}


def to_count(
    show: str,
    amounts: Mapping[RunResult, int | None],
    noun: str = "span",
    against: Sequence[RunResult] = (),
    **exactly: str,
) -> Link | None:
    """All that some runs have together, from the first that has any. Nothing leads nowhere.

    Each run is compared with its own among those that it is set `against`.
    """
    runs, having = [*amounts], [run for run, amount in amounts.items() if amount]
    if not having or not all(run.outcome.browsable for run in (*runs, *against)):
        return None
    other = against[runs.index(having[0])].id if against else "none"
    view = {"run": having[0].id, "other": other, "show": show, **exactly}
    if len(runs) > 1:
        view |= {"among": _ids(runs), "against": _ids(against)}
    total = sum(filter(None, amounts.values()))
    return Link(
        "", _address(view), tuple(run.id for run in (*runs, *against)), counted(total, noun)
    )


def to_differences(text: str, a: RunResult, b: RunResult) -> Link:
    """The two side by side, from the document on which they differ most."""
    view = {"run": a.id, "other": b.id, "show": "differs", "order": "difference"}
    return Link(text, _address(view), (a.id, b.id))


def behind(measure: str, runs: Sequence[RunResult], text: str) -> tuple[Link, ...]:
    """The link of a measure over some finished `runs`, if they have anything to show."""
    view = _VIEWS.get(measure)
    if not (view and (link := to_count(view.show, {r: view.amount(r) for r in runs}, view.noun))):
        return ()
    return (link._replace(text=text, counted=f"{link.counted} {view.which}".rstrip()),)


def _ids(runs: Sequence[RunResult]) -> str:
    return " ".join(run.id for run in runs)


def _address(view: Mapping[str, str]) -> str:
    given = {key: value for key, value in view.items() if value}
    return f"#documents?{urlencode(given, errors='replace')}"
