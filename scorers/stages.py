"""The staged evaluator: syntax, parse, ground, score."""

from collections.abc import Sequence

from ..corpora import Document, Query, Span
from ..corpora.model import gold_within
from ..formats import Format
from ..formats.base import queries_for
from ..formats.pipeline import Pipeline, pipeline_for
from .counts import Protocol, count, is_scored
from .evaluation import Answer, Evaluation, Trace
from .generations import Generation, pair_with_queries
from .relaxed import relaxed_count
from .routes import Grounded, route


def evaluate_generations(
    corpus: Sequence[Document],
    generations: Sequence[Generation],
    fmt: Format,
    labels: tuple[str, ...],
    *,
    grounder: str | None = None,
    protocol: Protocol = "strict",
    window: int | None = None,
) -> Evaluation:
    """`corpus` holds gold of the task's `labels` only."""
    pipeline = pipeline_for(fmt, grounder)
    queries = {document.id: queries_for(document, fmt, labels, window) for document in corpus}
    answers = pair_with_queries(queries, generations)
    return Evaluation(tuple(_trace(doc, answers[doc.id], pipeline, protocol) for doc in corpus))


def evaluate_gold(
    corpus: Sequence[Document],
    fmt: Format,
    labels: tuple[str, ...],
    *,
    grounder: str | None = None,
    protocol: Protocol = "strict",
    window: int | None = None,
) -> Evaluation:
    """The format's ceiling: how a perfect model would fare."""
    targets = gold_generations(corpus, fmt, labels, window)
    return evaluate_generations(
        corpus, targets, fmt, labels, grounder=grounder, protocol=protocol, window=window
    )


def gold_generations(
    corpus: Sequence[Document], fmt: Format, labels: tuple[str, ...], window: int | None
) -> list[Generation]:
    return [
        Generation(document.id, fmt.serialise(query, gold_within(document, query)), query=number)
        for document in corpus
        for number, query in enumerate(queries_for(document, fmt, labels, window))
    ]


def _trace(
    document: Document,
    answers: list[tuple[Query, Generation]],
    pipeline: Pipeline,
    protocol: Protocol,
) -> Trace:
    parses, grounded = [], []
    for query, generation in answers:
        parsed = pipeline.parse(query, generation.output)
        parses.append(parsed)
        located = pipeline.locate(query, parsed)
        for candidate, (locations, tolerance) in zip(parsed.candidates, located, strict=True):
            spans = [Span(*where, candidate.label).shifted(query.start) for where in locations]
            grounded += [Grounded(query, candidate, span, tolerance) for span in spans or [None]]
    routed, omitted = route(document, grounded)
    predicted = [item.span for item in routed if item.span is not None]
    return Trace(
        id=document.id,
        queries=len(answers),
        queries_fully_parsed=sum(parsed.fully_parsed for parsed in parses),
        syntax_valid=all(parsed.syntax_valid for parsed in parses),
        shape_valid=all(parsed.shape_valid for parsed in parses),
        truncated=any(generation.finish_reason == "length" for _, generation in answers),
        rejections=tuple(reason for parsed in parses for reason in parsed.rejections),
        candidates=tuple(routed),
        gold=len(set(document.spans)),
        omitted=tuple(omitted),
        counts=count(document, predicted, protocol),
        relaxed=relaxed_count(document, predicted, protocol),
        ungrounded=len(routed) - len(predicted) if is_scored(document, protocol) else 0,
        answers=tuple(Answer(*pair, parsed) for pair, parsed in zip(answers, parses, strict=True)),
    )
