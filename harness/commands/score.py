"""The `score` command: predicted spans against gold."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...corpora import Document, Layout, Span
from ...corpora.errors import listing
from ...corpora.reading import read_runs
from ...scorers import DetailedScore
from ...scorers.counts import Protocol
from ...scorers.details import detailed, tally
from .arguments import Corpus, Labels, task_of

log = logging.getLogger("spanref")


def score(
    corpus: Corpus,
    predictions: str | Path,
    *,
    labels: Labels = None,
    protocol: Protocol = "strict",
    layout: Layout | None = None,
) -> DetailedScore:
    """Score predicted spans by exact start, end and label. `layout` is for the predictions."""
    [(pairs, tagging)] = predicted_runs(corpus, [predictions], labels, protocol, layout)
    return replace(detailed([tally(*pair, protocol) for pair in pairs]), tagging=tagging)


def predicted_runs(
    corpus: Corpus,
    files: Sequence[str | Path],
    labels: Labels,
    protocol: Protocol,
    layout: Layout | None,
) -> Iterator[tuple[list[tuple[Document, list[Span]]], dict[str, str | int]]]:
    documents, chosen = task_of(corpus, labels)
    # Resampling goes by position, so the order of the corpus file must not matter.
    ordered = sorted(documents, key=lambda document: document.id)
    runs = read_runs(files, documents, ignore_unknown=protocol == "official", layout=layout)
    for file, (predicted, tagging) in zip(files, runs, strict=True):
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
