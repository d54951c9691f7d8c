"""The `evaluate` and `roundtrip` commands: outputs taken through the four stages."""

from collections.abc import Sequence
from pathlib import Path

from ...corpora import SpanrefError
from ...formats import get_format
from ...formats.pipeline import pipeline_for
from ...scorers import Evaluation, Generation
from ...scorers.counts import Protocol
from ...scorers.generations import read_generations
from ...scorers.stages import evaluate_generations, evaluate_gold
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
    pipeline_for(fmt, grounder)  # A bad name is reported before any file is read.
    documents, labels = task_of(corpus, labels)
    from_file = isinstance(generations, str | Path)
    outputs = read_generations(generations) if from_file else generations
    try:
        return evaluate_generations(
            documents, outputs, fmt, labels, grounder=grounder, protocol=protocol, window=window
        )
    except SpanrefError as error:
        raise SpanrefError(f"{generations}: {error}" if from_file else error) from None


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
    return evaluate_gold(documents, fmt, labels, grounder=grounder, window=window)
