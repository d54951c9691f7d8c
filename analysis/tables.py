"""Results as tables of text, for the terminal and the report alike."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..scorers.routes import ROUTES
from .conditions import AXES

_NOTHING = "—"
_FEW_SPANS = 10


@dataclass(frozen=True)
class TextTable:
    """The first `names` columns name a row; the others are figures."""

    title: str
    header: list[str]
    rows: list[list[str]]
    names: int
    note: str = ""


def conditions(runs: pd.DataFrame) -> Iterable[tuple[Any, pd.DataFrame]]:
    return runs.groupby(list(AXES), sort=False)


def varying_axes(runs: pd.DataFrame) -> list[str]:
    return [a for a in AXES if a in ("format", "grounder") or len(set(runs[a])) > 1]


def fixed_axes(runs: pd.DataFrame) -> dict[str, str]:
    varying = varying_axes(runs)
    return {
        a: runs[a].iloc[0]
        for a in (*AXES, "protocol")
        if a not in varying and len(set(runs[a])) == 1
    }


def _per_condition(
    runs: pd.DataFrame, title: str, columns: dict[str, Callable[[pd.DataFrame], str]], note: str
) -> TextTable:
    axes = varying_axes(runs)
    rows = [
        [*(own[axis].iloc[0] for axis in axes), *(cell(own) for cell in columns.values())]
        for _, own in conditions(runs)
    ]
    return TextTable(title, [*axes, *columns], rows, len(axes), note)


def pooled(own: pd.DataFrame, *columns: str) -> int:
    return int(own[list(columns)].to_numpy().sum())


def _mean(column: str) -> Callable[[pd.DataFrame], str]:
    return lambda own: f"{own[column].mean():.3f}"


def _share(parts: Sequence[str], whole: str) -> Callable[[pd.DataFrame], str]:
    def cell(own: pd.DataFrame) -> str:
        part, of = pooled(own, *parts), pooled(own, whole)
        if not of:
            return _NOTHING
        # Rounding must not turn a few into none, or most into all.
        percent = f"{100 * part / of:.0f}"
        if 0 < part < of:
            percent = {"0": "<1", "100": ">99"}.get(percent, percent)
        return f"{percent}%"

    return cell


def _seconds(column: str) -> Callable[[pd.DataFrame], str]:
    return lambda own: f"{own[column].sum():.0f}" if own[column].count() else _NOTHING


def _f1(own: pd.DataFrame) -> str:
    spread = f" ± {np.std(own['f1'].to_numpy(), ddof=1):.3f}" if len(own) > 1 else ""
    return _mean("f1")(own) + spread


def _precision(own: pd.DataFrame) -> str:
    return ("† " if pooled(own, "tp", "fp") < _FEW_SPANS * len(own) else "") + _mean("precision")(
        own
    )


_GROUNDED = [route for route in ROUTES if route not in ("absent", "bad_reference")]


def overview_table(runs: pd.DataFrame) -> TextTable:
    columns = {
        "F1": _f1,
        "syntax": _share(["syntax_valid"], "documents"),
        "parse": _share(["fully_parsed"], "documents"),
        "ground": _share(_GROUNDED, "candidates"),
        "score": _share(["correct"], "candidates"),
    }
    note = (
        "syntax, parse: % of documents that are valid, fully parsed.\n"
        "ground, score: % of candidates that are grounded, correct."
    )
    return _per_condition(runs, "F1, and what passed each stage", columns, note)


def scores_table(runs: pd.DataFrame) -> TextTable:
    columns = {
        "runs": lambda own: str(len(own)),
        "F1": _f1,
        "precision": _precision,
        "recall": _mean("recall"),
        "ceiling": _mean("ceiling"),
        "precision*": _mean("precision_with_ungrounded"),
        "F1*": _mean("f1_with_ungrounded"),
    }
    note = (
        "Exact start, end and label; micro-averaged in a run, then the mean over runs (± one "
        "standard deviation). The ceiling is the recall of a perfect model. Ungrounded candidates "
        "are no false positives, so invention is free; * counts them as such. "
        f"† rests on fewer than {_FEW_SPANS} spans a run."
    )
    return _per_condition(runs, "Scores", columns, note)


def documents_table(runs: pd.DataFrame) -> TextTable:
    flags = {
        "valid syntax": "syntax_valid",
        "right shape": "shape_valid",
        "fully parsed": "fully_parsed",
        "partly parsed": "partly_parsed",
        "no candidate": "no_candidate",
        "reached limit": "truncated",
    }
    columns = {name: _share([flag], "documents") for name, flag in flags.items()}
    note = "% of documents, pooled over runs. These are flags, not shares of one whole."
    if pooled(runs, "queries") > pooled(runs, "documents"):
        columns["queries fully parsed"] = _share(["queries_fully_parsed"], "queries")
        note += (
            " A document passes only if all its queries do; “queries fully parsed” is % of queries."
        )
    columns["items rejected"] = lambda own: str(pooled(own, "rejected"))
    return _per_condition(runs, "Lost at syntax and parse", columns, note)


def routes_table(runs: pd.DataFrame) -> TextTable:
    columns = {route.replace("_", " "): _share([route], "candidates") for route in ROUTES}
    return _per_condition(runs, "Routes", columns, "% of candidates, pooled over runs.")


def candidates_table(runs: pd.DataFrame) -> TextTable:
    columns = {
        "gold omitted": _share(["omitted"], "gold"),
        "candidates": lambda own: str(pooled(own, "candidates")),
    }
    note = (
        "Each candidate that the parser accepted takes one route. "
        "A gold span is omitted when no candidate explains it."
    )
    return _per_condition(runs, "Lost at grounding and scoring", columns, note)


def contrasts_table(contrasts: pd.DataFrame, runs: pd.DataFrame) -> TextTable:
    varying = varying_axes(runs)
    two_grounders = {fmt for fmt, own in runs.groupby("format") if len(set(own["grounder"])) > 1}
    rows = []
    for row in contrasts.to_dict("records"):
        sides = [{axis: row[f"{axis}_{side}"] for axis in varying} for side in "ab"]
        for side in sides:
            if side["format"] not in two_grounders:
                del side["grounder"]
        a, b = sides
        shared = [axis for axis in a if a[axis] == b.get(axis)]
        tested = not pd.isna(row["p_holm"])
        rows.append(
            [
                " ".join(a[axis] for axis in shared),
                " − ".join(
                    "/".join(v for k, v in side.items() if k not in shared) for side in sides
                ),
                f"{row['difference']:+.3f}",
                f"[{row['ci_low']:+.3f}, {row['ci_high']:+.3f}]",
                f"{row['p_holm']:.4f}" if tested else _NOTHING,
                row["verdict"],
            ]
        )
    header = ["within", "a − b", "ΔF1", "95% interval", "Holm p", "verdict"]
    return TextTable("Differences", header, rows, 2)


def cost_table(runs: pd.DataFrame) -> TextTable:
    columns = {
        "limit": lambda own: str(own["limit"].iloc[0]),
        "output tokens": lambda own: str(pooled(own, "output_tokens")),
        "training s": _seconds("training_seconds"),
        "generation s": _seconds("generation_seconds"),
        "stored runs": lambda own: " ".join(key[:8] for key in own["run_key"]),
    }
    note = "Tokens and seconds are summed over runs. Further grounders reuse the same generations."
    once = runs.drop_duplicates([*(a for a in AXES if a != "grounder"), "seed", "example_seed"])
    return _per_condition(once, "Cost", columns, note)
