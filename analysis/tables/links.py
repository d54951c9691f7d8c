"""Links from a figure to the documents behind it, as the report's address spells them."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import urlencode

from ...scorers.routes import ROUTES, UNGROUNDED
from ..data.runs import Row, RunResult
from .table import Link


class _View(NamedTuple):
    """What the document browser is to show, and how much of it a run has."""

    show: str
    amount: Callable[[Row], int | None]
    reason: str = ""


def _short_of(column: str, whole: str = "documents") -> Callable[[Row], int | None]:
    return lambda row: None if row[column] is None else row[whole] - row[column]


def _counted_in(*columns: str) -> Callable[[Row], int]:
    return lambda row: sum(row[column] or 0 for column in columns)


_VIEWS = {
    **{route: _View(route, _counted_in(route)) for route in (*ROUTES, "omitted")},
    "f1": _View("error", _counted_in("fp", "fn")),
    "recall": _View("missed", _counted_in("fn")),
    "candidates": _View("any", _counted_in("candidates")),
    "grounded": _View("ungrounded", _counted_in(*UNGROUNDED)),
    "syntax_valid": _View("rejected", _short_of("syntax_valid")),
    "shape_valid": _View("rejected", _short_of("shape_valid")),
    "fully_parsed": _View("rejected", _short_of("fully_parsed")),
    "queries_fully_parsed": _View("rejected", _short_of("queries_fully_parsed", "queries")),
    "partly_parsed": _View("rejected", _counted_in("partly_parsed")),
    "no_candidate": _View("empty", _counted_in("no_candidate")),
    "truncated": _View("truncated", _counted_in("queries_truncated")),
    "rejected": _View("rejected", _counted_in("rejected"), "rejected:"),
    "other_labels": _View("rejected", lambda row: row["rejected"] and row["other_labels"], "label"),
    "looped": _View("any", _counted_in("queries_looped"), "stopped in a loop"),
    "failed": _View("any", _counted_in("queries_failed"), "failed:"),
}


def to_documents(
    text: str, run: RunResult, show: str, *, search: str = "", within: str = ""
) -> Link:
    view = {"run": run.id, "other": "none", "show": show, "search": search, "in": within}
    return Link(text, _address(view), run.id)


def to_differences(text: str, a: RunResult, b: RunResult) -> Link:
    """The two side by side, from the document on which they differ most."""
    view = {"run": a.id, "other": b.id, "show": "differs", "order": "difference"}
    return Link(text, _address(view), a.id)


def behind(measure: str, runs: Sequence[RunResult], text: str) -> tuple[Link, ...]:
    """It opens the first of the finished `runs` that has something to show, if any has."""
    if not (view := _VIEWS.get(measure)):
        return ()
    within = "reason" if view.reason else ""
    for run in runs:
        if view.amount(run.row):
            return (to_documents(text, run, view.show, search=view.reason, within=within),)
    return ()


def _address(view: Mapping[str, str]) -> str:
    given = {key: value for key, value in view.items() if value}
    return f"#documents?{urlencode(given, errors='replace')}"
