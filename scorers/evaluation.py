"""What the staged evaluator found, for each document and in total."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ..corpora.model import without_cycle_collection
from ..formats.base import LABEL_IN_OTHER_CASE, LABEL_OUTSIDE_THE_TASK
from ..formats.pipeline import Pipeline
from .counts import MENTIONS, Protocol, Score, total
from .details import DetailedScore, detailed
from .endings import LOOP
from .fates import (
    Account,
    Fate,
    Stage,
    account_of,
    errors_by_stage,
    f1_lost,
    fates_in,
    pairs_by_stage,
)
from .mentions import gold_pairs, pair_said
from .order import in_reading_order
from .routes import ROUTES
from .traces import Trace


@dataclass(frozen=True)
class Evaluation:
    """The traces of one run. `pipeline` read its outputs, if it has any.

    `perfect` gives the evaluation of the gold's own targets, where that is wanted.
    """

    traces: tuple[Trace, ...]
    pipeline: Pipeline | None = field(default=None, compare=False, repr=False)
    perfect: Callable[[], "Evaluation"] | None = field(default=None, compare=False, repr=False)
    protocol: Protocol = "strict"
    min_confidence: float | None = None

    @cached_property
    def accounts(self) -> list[Account]:
        """Each document's errors, by the stage that is to blame."""
        with without_cycle_collection():
            return [account_of(trace, self.pipeline) for trace in self.traces]

    @property
    def fates(self) -> dict[Fate, int | None]:
        fates = fates_in(self.accounts, self.span_score.tp, self.pipeline is not None)
        if self.min_confidence is None:
            del fates["doubted"]
        return fates

    @property
    def f1_lost(self) -> dict[Stage, float | None]:
        if self.protocol == MENTIONS:
            errors = pairs_by_stage(self.traces, self.accounts)
        else:
            errors = errors_by_stage(self.accounts)
        if self.min_confidence is None:
            del errors["threshold"]
        return f1_lost(self.score, errors, self.pipeline is not None)

    @cached_property
    def score(self) -> Score:
        return total(trace.counts for trace in self.traces)

    @cached_property
    def span_score(self) -> Score:
        """By exact spans, even if the protocol is `mentions`."""
        return total(trace.tally.by_span for trace in self.traces)

    @property
    def mentions_score(self) -> Score:
        """As `mentions` has it, whatever the protocol is."""
        tp = given = expected = 0
        for trace in self.traces:
            gold = gold_pairs(trace.document)
            said = {pair_said(item, trace.document) for item in trace.candidates}
            tp, given, expected = tp + len(gold & said), given + len(said), expected + len(gold)
        return Score(tp, given - tp, expected - tp)

    @cached_property
    def details(self) -> DetailedScore:
        rejections = self.rejections
        others = sum(
            rejections.get(why, 0) for why in (LABEL_OUTSIDE_THE_TASK, LABEL_IN_OTHER_CASE)
        )
        return replace(detailed([trace.tally for trace in self.traces]), other_labels=others)

    @property
    def score_with_ungrounded(self) -> Score:
        """Ungrounded candidates as false positives. By span, invention is free."""
        score, free = self.score, [] if self.protocol == MENTIONS else self.traces
        return replace(score, fp=score.fp + sum(trace.ungrounded for trace in free))

    @property
    def relaxed_score(self) -> Score:
        """A diagnostic of boundaries, in which an overlap with the right label also counts."""
        return total(trace.relaxed for trace in self.traces)

    @property
    def routes(self) -> dict[str, int]:
        taken = Counter(item.route for trace in self.traces for item in trace.candidates)
        return {route: taken[route] for route in ROUTES}

    @property
    def rejections(self) -> dict[str, int]:
        reasons = Counter(reason for trace in self.traces for reason in trace.rejections)
        return dict(reasons.most_common())

    def as_dict(self) -> dict[str, Any]:
        gold = sum(trace.gold for trace in self.traces)
        traces, charged, relaxed = self.traces, self.score_with_ungrounded, self.relaxed_score
        recovered = [item for trace in traces for item in trace.candidates if item.tolerance]
        generations = [answer.generation for trace in traces for answer in trace.answers]
        orders = [
            in_reading_order(query.text, parsed.candidates)
            for trace in traces
            for query, _, parsed in trace.answers
            if parsed.copy is None
        ]
        return {
            "documents": len(traces),
            "syntax_valid": sum(trace.syntax_valid for trace in traces),
            "shape_valid": sum(trace.shape_valid for trace in traces),
            "fully_parsed": sum(trace.fully_parsed for trace in traces),
            "partly_parsed": sum(bool(t.candidates) and not t.fully_parsed for t in traces),
            "no_candidate": sum(not trace.candidates for trace in traces),
            "truncated": sum(trace.truncated for trace in traces),
            "queries": sum(trace.queries for trace in traces),
            "queries_fully_parsed": sum(trace.queries_fully_parsed for trace in traces),
            "queries_truncated": sum(item.finish_reason == "length" for item in generations),
            "queries_looped": sum(item.finish_reason == LOOP for item in generations),
            "queries_with_finish_reason": sum(bool(item.finish_reason) for item in generations),
            "queries_failed": sum(item.failed for item in generations),
            "rejections": self.rejections,
            "candidates": sum(len(trace.candidates) for trace in traces),
            "routes": self.routes,
            "recovered": dict(Counter(item.tolerance for item in recovered)),
            "recovered_correct": dict(
                Counter(item.tolerance for item in recovered if item.route == "correct")
            ),
            "lists": sum(order is not None for order in orders),
            "lists_in_order": sum(map(bool, orders)),
            "gold": gold,
            "omitted": sum(len(trace.omitted) for trace in traces),
            **self.details.as_dict(),
            "precision_with_ungrounded": charged.precision,
            "f1_with_ungrounded": charged.f1,
            "relaxed_precision": relaxed.precision,
            "relaxed_recall": relaxed.recall,
            "relaxed_f1": relaxed.f1,
            "fates": self.fates,
            "f1_lost": self.f1_lost,
            "inexpressible": self.perfect and gold - self.perfect().span_score.tp,
            "span_f1": self.span_score.f1,
            "mentions_f1": self.mentions_score.f1,
        }
