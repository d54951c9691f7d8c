"""The commands that work on files, with no study and no model."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..analysis import Comparison
from ..analysis.statistics import compare_counts
from ..corpora import Audit, Document, Layout, Span, SpanrefError, read_corpus
from ..corpora.audit import audit_corpus
from ..corpora.errors import listing
from ..corpora.limits import check_size
from ..corpora.model import keep_labels, labels_of
from ..corpora.reading import read_predictions
from ..formats import get_format
from ..formats.pipeline import pipeline_for
from ..scorers import DetailedScore, Evaluation, Generation
from ..scorers.counts import Protocol, count
from ..scorers.details import detailed, tally
from ..scorers.generations import read_generations
from ..scorers.stages import evaluate_generations, evaluate_gold

log = logging.getLogger("spanref")

Corpus = str | Path | Sequence[Document]
Labels = Sequence[str] | None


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


def score(
    corpus: Corpus,
    predictions: str | Path,
    *,
    labels: Labels = None,
    protocol: Protocol = "strict",
    layout: Layout | None = None,
) -> DetailedScore:
    """Score predicted spans by exact start, end and label. `layout` is for the predictions."""
    [(pairs, tagging)] = _predicted(corpus, [predictions], labels, protocol, layout)
    return replace(detailed([tally(*pair, protocol) for pair in pairs]), tagging=tagging)


def compare(
    corpus: Corpus,
    a: str | Path | Sequence[str | Path],
    b: str | Path | Sequence[str | Path],
    *,
    labels: Labels = None,
    protocol: Protocol = "strict",
    seed: int = 13,
    layout: Layout | None = None,
) -> Comparison:
    """The paired difference in F1, a minus b. Each side is one prediction file a run."""
    left, right = ([side] if isinstance(side, str | Path) else list(side) for side in (a, b))
    runs = _predicted(corpus, left + right, labels, protocol, layout)
    counts = [[count(*pair, protocol) for pair in pairs] for pairs, _ in runs]
    paired = len(left) == len(right)
    return compare_counts(counts[: len(left)], counts[len(left) :], seed=seed, same_seeds=paired)


def audit(corpus: Corpus, *, against: Corpus | None = None, labels: Labels = None) -> Audit:
    """Count spans, overlaps, doubtful mentions and duplicates, and what `against` also has."""
    documents = documents_in(corpus) if labels is None else task_of(corpus, labels)[0]
    return audit_corpus(documents, None if against is None else documents_in(against))


def documents_in(corpus: Corpus) -> list[Document]:
    if isinstance(corpus, str | Path):
        return read_corpus(corpus)
    times = Counter(document.id for document in corpus)
    if repeated := [name for name in times if times[name] > 1]:
        raise SpanrefError(f"the corpus has more than one document named {listing(repeated)}")
    for document in corpus:
        check_size(document, "the corpus")
    return list(corpus)


def task_of(corpus: Corpus, labels: Labels) -> tuple[list[Document], tuple[str, ...]]:
    documents = documents_in(corpus)
    present = labels_of(documents)
    chosen = tuple(dict.fromkeys([labels] if isinstance(labels, str) else labels or present))
    if not chosen:
        raise SpanrefError("the corpus has no span to take labels from: name them with --label")
    if idle := [label for label in chosen if label not in present]:
        log.warning(
            f"no gold span is labelled {listing(idle)}; the corpus has {listing(present) or 'none'}"
        )
    return keep_labels(documents, chosen), chosen


def _predicted(
    corpus: Corpus,
    files: Sequence[str | Path],
    labels: Labels,
    protocol: Protocol,
    layout: Layout | None,
) -> Iterator[tuple[list[tuple[Document, list[Span]]], dict[str, str | int]]]:
    documents, chosen = task_of(corpus, labels)
    # Resampling goes by position, so the order of the corpus file must not matter.
    ordered = sorted(documents, key=lambda document: document.id)
    for file in files:
        predicted, tagging = read_predictions(
            file, documents, ignore_unknown=protocol == "official", layout=layout
        )
        others = Counter(
            s.label for own in predicted.values() for s in own if s.label not in chosen
        )
        if others and not labels:
            left_out = listing(f"{label} ({times})" for label, times in others.most_common())
            log.warning(f"{file}: left out predictions whose label the corpus lacks: {left_out}")
        yield (
            [(doc, [s for s in predicted[doc.id] if s.label in chosen]) for doc in ordered],
            tagging,
        )
