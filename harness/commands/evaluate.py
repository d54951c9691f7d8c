"""The `evaluate` and `roundtrip` commands: outputs taken through the four stages."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...corpora import Layout
from ...corpora.errors import SpanrefError, prefixed
from ...corpora.model import gap_policy
from ...formats import get_format
from ...formats.labels import check_labels
from ...formats.pipeline import pipeline_for
from ...scorers import Evaluation, Generation
from ...scorers.counts import Protocol
from ...scorers.details import without_confidence
from ...scorers.imported import imported_generations
from ...scorers.notices import notices_of, strictness_notices, warn_of
from ...scorers.stages import evaluate_generations, evaluate_gold, lenient_f1
from .arguments import Corpus, Labels, check_threshold, task_of


def evaluate(
    corpus: Corpus,
    generations: str | Path | Sequence[Generation],
    format: str,
    *,
    grounder: str | None = None,
    labels: Labels = None,
    protocol: Protocol = "strict",
    window: int | None = None,
    layout: Layout | None = None,
    min_confidence: float | None = None,
) -> Evaluation:
    """Take raw generations through the four stages: syntax, parse, ground and score.

    `layout` is for a file of generations. Candidates under `min_confidence` are left out.
    """
    fmt = get_format(format)
    pipeline_for(fmt, grounder)  # A bad name is reported before any file is read.
    documents, labels = task_of(corpus, labels)
    check_labels(fmt, labels)
    gaps = gap_policy(documents, (layout or Layout()).discontinuous)
    source, rename = "the generations", {}
    if isinstance(generations, str | Path):
        source, task = str(generations), (documents, fmt, labels, window)
        generations, rename = imported_generations(Path(source), *task, layout or Layout())
    elif layout:
        raise SpanrefError("`layout` is for a file of generations")
    with prefixed(source):
        found = evaluate_generations(
            documents,
            generations,
            fmt,
            labels,
            grounder=grounder,
            protocol=protocol,
            window=window,
            rename=rename.items(),
            gaps=gaps,
            min_confidence=min_confidence,
        )
    check_threshold(min_confidence, without_confidence(trace.tally for trace in found.traces))
    leniently = lenient_f1(
        documents, found, pipeline_for(fmt, grounder, rename.items(), gaps), protocol
    )
    warn_of(source, [*notices_of(found), *strictness_notices(found.score.f1, leniently)])
    perfect = partial(evaluate_gold, documents, fmt, labels, grounder=grounder, window=window)
    return replace(found, perfect=perfect)


def roundtrip(
    corpus: Corpus,
    format: str,
    *,
    grounder: str | None = None,
    labels: Labels = None,
    window: int | None = None,
) -> Evaluation:
    """Evaluate the gold targets themselves: what a perfect model would score."""
    fmt = get_format(format)
    documents, labels = task_of(corpus, labels)
    check_labels(fmt, labels)
    found = evaluate_gold(documents, fmt, labels, grounder=grounder, window=window)
    return replace(found, perfect=lambda: found)
