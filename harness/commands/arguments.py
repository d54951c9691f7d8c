"""The corpus and the labels that several commands take."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ...corpora import Document, SpanrefError, read_corpus
from ...corpora.errors import listing, log
from ...corpora.model import keep_labels, labels_of
from ...corpora.parsing.limits import check_size

Corpus = str | Path | Sequence[Document]
Labels = Sequence[str] | None


def documents_in(corpus: Corpus) -> list[Document]:
    if isinstance(corpus, str | Path):
        return read_corpus(corpus)
    times = Counter(document.id for document in corpus)
    if repeated := [name for name in times if times[name] > 1]:
        raise SpanrefError(f"the corpus has more than one document named {listing(repeated)}")
    for document in corpus:
        check_size(document, "the corpus")
    return list(corpus)


def check_threshold(min_confidence: float | None, lacking: int = 0) -> None:
    """`lacking` counts the spans that have no confidence."""
    if min_confidence is not None and not math.isfinite(min_confidence):
        raise SpanrefError("--min-confidence must be a number")
    if min_confidence is not None and lacking:
        raise SpanrefError(
            f"--min-confidence: {lacking} spans have no confidence. Predictions need a `score` or "
            "a `confidence`, and generations need `logprobs`."
        )


def task_of(corpus: Corpus, labels: Labels) -> tuple[list[Document], tuple[str, ...]]:
    return with_labels(documents_in(corpus), labels)


def with_labels(
    documents: list[Document], labels: Labels
) -> tuple[list[Document], tuple[str, ...]]:
    """The task's labels, by default the corpus's, and the documents with those spans only."""
    present = labels_of(documents)
    chosen = tuple(dict.fromkeys([labels] if isinstance(labels, str) else labels or present))
    if not chosen:
        raise SpanrefError("the corpus has no span to take labels from: name them with --label")
    if idle := [label for label in chosen if label not in present]:
        log.warning(
            f"no gold span is labelled {listing(idle)}; the corpus has {listing(present) or 'none'}"
        )
    return keep_labels(documents, chosen), chosen
