"""The `evaluate` and `roundtrip` commands: outputs taken through the four stages."""

from collections.abc import Sequence
from pathlib import Path

from ...corpora.errors import prefixed
from ...formats import get_format
from ...formats.labels import check_labels
from ...formats.pipeline import pipeline_for
from ...scorers import Evaluation, Generation
from ...scorers.counts import Protocol
from ...scorers.generations import read_generations, warn_if_labels_are_unnamed
from ...scorers.notices import notices_of, strictness_notices, warn_of
from ...scorers.stages import evaluate_generations, evaluate_gold, lenient_f1
from .arguments import Corpus, Labels, task_of


def evaluate(
    corpus: Corpus,
    generations: str | Path | Sequence[Generation],
    format: str,
    *,
    grounder: str | None = None,
    labels: Labels = None,
    protocol: Protocol = "strict",
    window: int | None = None,
) -> Evaluation:
    """Take raw generations through the four stages: syntax, parse, ground and score."""
    fmt = get_format(format)
    pipeline = pipeline_for(fmt, grounder)  # A bad name is reported before any file is read.
    documents, labels = task_of(corpus, labels)
    check_labels(fmt, labels)
    source = "the generations"
    if isinstance(generations, str | Path):
        source, generations = str(generations), read_generations(generations)
        warn_if_labels_are_unnamed(source, generations, fmt, labels)
    with prefixed(source):
        found = evaluate_generations(
            documents, generations, fmt, labels, grounder=grounder, protocol=protocol, window=window
        )
    leniently = lenient_f1(documents, found, pipeline, protocol)
    warn_of(source, [*notices_of(found), *strictness_notices(found.score.f1, leniently)])
    return found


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
    return evaluate_gold(documents, fmt, labels, grounder=grounder, window=window)
