"""Counts of a run's wrong spans, by what is wrong with them."""

from collections import Counter, defaultdict
from typing import TypedDict

from .evaluation import Evaluation
from .fates import errors_by_stage
from .routes import distance

# The most characters by which a boundary error of each size is off.
SIZES = {"1–2": 2, "3–10": 10, "11–30": 30, "over 30": float("inf")}

_WRONG_SPANS = ("wrong_label", "boundary", "spurious")


class Mistakes(TypedDict):
    """Counts of a run's wrong spans.

    `confusion` is by gold label and then predicted label. `spurious` holds text of the corpus.
    `boundaries` counts each error three times: by its side, by its direction and by its size.
    `by_stage` has the gold spans and the false positives that each stage is charged with.
    """

    confusion: dict[str, dict[str, int]]
    boundaries: dict[str, int]
    spurious: dict[str, int]
    by_stage: dict[str, int]


def mistakes_in(evaluation: Evaluation) -> Mistakes:
    confusion, boundaries, spurious = defaultdict(Counter), Counter(), Counter()
    traces = evaluation.traces
    wrong = ((t, item) for t in traces for item in t.candidates if item.route in _WRONG_SPANS)
    for trace, item in wrong:
        span = item.span
        gold = span and trace.nearest_gold.get(span)
        if span and gold and item.route == "wrong_label":
            confusion[gold.label][span.label] += 1
        elif span and gold:
            size = next(name for name, most in SIZES.items() if distance(span, gold) <= most)
            holds, is_inside = gold.is_within(span), span.is_within(gold)
            direction = "too long" if holds else "too short" if is_inside else "shifted"
            for kind in (item.detail, direction, size):
                boundaries[kind] += 1
        elif span and item.route == "spurious":
            spurious[span.shifted(-item.query.start).mention(item.query.text)] += 1
    return Mistakes(
        confusion={label: dict(counts) for label, counts in confusion.items()},
        boundaries=dict(boundaries),
        spurious=dict(spurious),
        by_stage={stage: sum(own) for stage, own in errors_by_stage(evaluation.accounts).items()},
    )
