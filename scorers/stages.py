"""The staged evaluator: syntax, parse, ground, score."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ..corpora import Document, Query, Span
from ..corpora.model import Discontinuous, gap_policy, under_policy, without_cycle_collection
from ..corpora.text.span_index import SpanIndex
from ..formats import Format, Parsed
from ..formats.base import allows_gaps, queries_for, target_of
from ..formats.grammar import UNCONSTRAINED
from ..formats.pipeline import Pipeline, pipeline_for, span_at
from ..grounders import Candidate
from .confidence import confidence_of, is_doubted, parted
from .counts import Counts, Protocol, is_scored, total
from .details import tally
from .evaluation import Evaluation
from .generations import Generation, pair_with_queries
from .mentions import pair_said
from .overlaps import relaxed
from .routes import Grounded, route
from .traces import Answer, Trace

_NO_ANSWER = Parsed(syntax_valid=False, shape_valid=False)


def evaluate_generations(
    corpus: Sequence[Document],
    generations: Sequence[Generation],
    fmt: Format,
    labels: tuple[str, ...],
    *,
    grounder: str | None = None,
    protocol: Protocol = "strict",
    window: int | None = None,
    rename: Iterable[tuple[str, str]] = (),
    gaps: Discontinuous | None = None,
    min_confidence: float | None = None,
) -> Evaluation:
    """`corpus` holds gold of the task's `labels` only. `rename` is for the outputs' labels."""
    pipeline = pipeline_for(fmt, grounder, rename, gaps or gap_policy(corpus))
    queries = {document.id: queries_for(document, fmt, labels, window) for document in corpus}
    paired = pair_with_queries(queries, generations, fmt)

    def trace(document: Document) -> Trace:
        answers = [_answer(*pair, pipeline) for pair in paired[document.id]]
        return _trace(document, answers, pipeline, protocol, min_confidence)

    with without_cycle_collection():
        traces = tuple(map(trace, corpus))
    return Evaluation(traces, pipeline, protocol=protocol, min_confidence=min_confidence)


def evaluate_gold(
    corpus: Sequence[Document],
    fmt: Format,
    labels: tuple[str, ...],
    *,
    grounder: str | None = None,
    protocol: Protocol = "strict",
    window: int | None = None,
    constraint: str = UNCONSTRAINED,
) -> Evaluation:
    """The format's ceiling: how a perfect model would fare."""
    written = corpus
    if not allows_gaps(fmt, constraint):
        written = [replace(d, spans=tuple(under_policy(d.spans, "drop"))) for d in corpus]
    targets = gold_generations(written, fmt, labels, window)
    return evaluate_generations(
        corpus, targets, fmt, labels, grounder=grounder, protocol=protocol, window=window
    )


def evaluate_spans(
    corpus: Sequence[Document],
    predicted: Mapping[str, Iterable[Span]],
    protocol: Protocol,
    min_confidence: float | None = None,
) -> Evaluation:
    """A tagger's spans, which have no stage to pass but the last."""

    def trace(document: Document) -> Trace:
        query = Query(document.id, 0, document.text, ())
        kept, doubted = parted(predicted[document.id], min_confidence)
        grounded = [
            (query, Candidate(span.label, span.mention(document.text)), span, None) for span in kept
        ]
        return _scored(document, [], grounded, doubted, protocol)

    with without_cycle_collection():
        traces = tuple(map(trace, corpus))
    return Evaluation(traces, protocol=protocol, min_confidence=min_confidence)


def lenient_f1(
    corpus: Sequence[Document], strict: Evaluation, pipeline: Pipeline, protocol: Protocol
) -> float:
    """What the same outputs score with `+lenient`. Only those that it can change are read again."""
    if "lenient" in pipeline.options:
        return strict.score.f1
    lenient = replace(pipeline, options=pipeline.options | {"lenient"})

    def counts(document: Document, trace: Trace) -> Counts:
        mentions = (item.candidate.mention or "" for item in trace.candidates)
        if trace.fully_parsed and not trace.ungrounded and all(m == m.strip() for m in mentions):
            return trace.counts
        again = [_answer(query, generation, lenient) for query, generation, _ in trace.answers]
        if [*map(_what_is_grounded, again)] == [*map(_what_is_grounded, trace.answers)]:
            return trace.counts
        return _trace(document, again, lenient, protocol, strict.min_confidence).counts

    with without_cycle_collection():
        return total(map(counts, corpus, strict.traces)).f1


def gold_generations(
    corpus: Sequence[Document], fmt: Format, labels: tuple[str, ...], window: int | None
) -> list[Generation]:
    generations = []
    for document in corpus:
        index = SpanIndex(document.spans)
        for number, query in enumerate(queries_for(document, fmt, labels, window)):
            nearby = index.overlapping(Span(query.start - 1, query.end + 1, ""))
            target = target_of(fmt, replace(document, spans=tuple(nearby)), query)
            generations.append(Generation(document.id, target, query=number))
    return generations


def _answer(query: Query, generation: Generation, pipeline: Pipeline) -> Answer:
    asked = replace(query, positions=True) if generation.logprobs else query
    parsed = _NO_ANSWER if generation.failed else pipeline.parse(asked, generation.output)
    return Answer(query, generation, parsed)


def _what_is_grounded(answer: Answer) -> object:
    return answer.parsed.candidates, answer.parsed.copy


def _trace(
    document: Document,
    answers: list[Answer],
    pipeline: Pipeline,
    protocol: Protocol,
    min_confidence: float | None,
) -> Trace:
    """The threshold comes after grounding, so that it moves no span."""
    grounded, doubted = list[Grounded](), list[Grounded]()
    for query, generation, parsed in answers:
        located, tokens = pipeline.locate(query, parsed), generation.logprobs
        for candidate, (locations, tolerance) in zip(parsed.candidates, located, strict=True):
            confidence = confidence_of(candidate, tokens) if tokens else None
            found = doubted if tokens and is_doubted(confidence, min_confidence) else grounded
            is_flattened = candidate.parts and pipeline.gaps != "keep"
            for edges in locations:
                span = span_at(edges, candidate.label, query)
                span = span.with_confidence(confidence) if tokens else span
                if not is_flattened:
                    found.append((query, candidate, span, tolerance))
                    continue
                for flat in under_policy([span], pipeline.gaps):
                    said = Candidate(flat.label, flat.mention(document.text))
                    found.append((query, said, flat, tolerance))
            if not locations and not (is_flattened and pipeline.gaps == "drop"):
                found.append((query, candidate, None, None))
    under = [span for _, _, span, _ in doubted if span]
    return _scored(document, answers, grounded, under, protocol)


def _scored(
    document: Document,
    answers: list[Answer],
    grounded: Iterable[Grounded],
    doubted: Sequence[Span],
    protocol: Protocol,
) -> Trace:
    routed, omitted, nearest_gold = route(document, grounded)
    predicted = [item.span for item in routed if item.span is not None]
    parses = [answer.parsed for answer in answers]
    said = (pair_said(item, document) for item in routed)
    tallied = tally(document, predicted, protocol, said, doubted)
    return Trace(
        id=document.id,
        queries=len(answers),
        queries_fully_parsed=sum(parsed.fully_parsed for parsed in parses),
        syntax_valid=all(parsed.syntax_valid for parsed in parses),
        shape_valid=all(parsed.shape_valid for parsed in parses),
        truncated=any(answer.generation.finish_reason == "length" for answer in answers),
        rejections=tuple(reason for parsed in parses for reason in parsed.rejections),
        candidates=tuple(routed),
        gold=len(set(document.spans)),
        omitted=tuple(omitted),
        counts=tallied.counts,
        relaxed=relaxed(tallied.by_span, tallied.matches),
        ungrounded=len(routed) - len(predicted) if is_scored(document, protocol) else 0,
        answers=tuple(answers),
        tally=tallied,
        document=document,
        nearest_gold=nearest_gold,
        is_scored=is_scored(document, protocol),
        doubted=tuple(doubted),
    )
