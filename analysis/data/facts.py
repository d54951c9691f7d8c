"""Counts that are known before any model runs: how much gold a format or a tagger can express."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from ...corpora import Document
from ...corpora.text.sentences import by_cause, with_gold
from ...experiments.design.conditions import axes_among
from ...experiments.design.factors import is_factor
from ...scorers import Evaluation
from ...scorers.counts import Protocol, total
from ...scorers.details import tally
from .evidence import Fact


def conversion_counts(corpus: Sequence[Document], roundtrip: Evaluation) -> dict[str, int]:
    """How much gold survives being written as targets and read back."""
    mentions = 0
    for document, trace in zip(corpus, roundtrip.traces, strict=True):
        gold = Counter((span.mention(document.text), span.label) for span in {*document.spans})
        read = Counter((item.candidate.mention, item.candidate.label) for item in trace.candidates)
        mentions += (gold & read).total()  # pyright: ignore[reportOperatorIssue]
    score = roundtrip.score
    return {"gold": score.tp + score.fn, "mentions": mentions, "positions": score.tp}


def tagging_counts(
    corpus: Sequence[Document], protocol: Protocol, unseen: Collection[str] = ()
) -> dict[str, float]:
    """How much gold survives being written as a tag for each token, with no `unseen` label."""
    lost, counts = Counter[str](), []
    for document in corpus:
        sentences, own = with_gold(document)
        lost += own
        kept = [span for sentence in sentences for span in sentence.in_document(sentence.spans)]
        counts.append(tally(document, [s for s in kept if s.label not in unseen], protocol).counts)
    spans, ceiling = sum(len({*document.spans}) for document in corpus), total(counts).recall
    return {"spans": spans, **by_cause(lost), "ceiling": ceiling}


def without_idle_factors(facts: Sequence[Fact]) -> list[dict[str, Any]]:
    """A window changes no count of documents, so those counts are given once."""

    def without(fact: Fact, names: Sequence[str]) -> dict[str, Any]:
        return {key: value for key, value in fact.items() if key not in names}

    def kinds(found: Iterable[Fact]) -> int:
        return len({frozenset(fact.items()) for fact in found})

    places = [{axis: f[axis] for axis in axes_among([f]) if axis in f} for f in facts]
    idle = []
    for factor in filter(is_factor, axes_among(facts)):
        dropped = [*idle, factor]
        if kinds(without(f, dropped) for f in facts) == kinds(without(p, dropped) for p in places):
            idle.append(factor)
    kept = (without(fact, idle) for fact in facts)
    return list({frozenset(fact.items()): fact for fact in kept}.values())
