"""The `score` command: predicted spans against gold."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...corpora import Document, Layout, Span
from ...corpora.labels import count_other_labels
from ...corpora.predictions import read_runs
from ...scorers import DetailedScore
from ...scorers.confidence import parted
from ...scorers.counts import Protocol
from ...scorers.details import detailed, tally, without_confidence
from .arguments import Corpus, Labels, check_threshold, task_of


class PredictedRun(NamedTuple):
    """Each document with its predicted spans, less the `other_labels` that the task lacks."""

    pairs: list[tuple[Document, list[Span]]]
    tagging: dict[str, str | int]
    other_labels: int


def score(
    corpus: Corpus,
    predictions: str | Path,
    *,
    labels: Labels = None,
    protocol: Protocol = "strict",
    layout: Layout | None = None,
    min_confidence: float | None = None,
) -> DetailedScore:
    """Score predicted spans by exact start, end and label. `layout` is for the predictions.

    Spans under `min_confidence` are left out.
    """
    [run] = predicted_runs(corpus, [predictions], labels, protocol, layout)
    tallies = []
    for document, spans in run.pairs:
        kept, doubted = parted(spans, min_confidence)
        tallies.append(tally(document, kept, protocol, doubted=doubted))
    check_threshold(min_confidence, without_confidence(tallies))
    return replace(detailed(tallies), tagging=run.tagging, other_labels=run.other_labels)


def predicted_runs(
    corpus: Corpus,
    files: Sequence[str | Path],
    labels: Labels,
    protocol: Protocol,
    layout: Layout | None,
) -> Iterator[PredictedRun]:
    documents, chosen = task_of(corpus, labels)
    # Resampling goes by position, so the order of the corpus file must not matter.
    ordered = sorted(documents, key=lambda document: document.id)
    runs = read_runs(files, documents, ignore_unknown=protocol == "official", layout=layout)
    for file, (predicted, tagging) in zip(files, runs, strict=True):
        others = count_other_labels(file, predicted.values(), chosen, chosen=bool(labels))
        pairs = [(doc, [s for s in predicted[doc.id] if s.label in chosen]) for doc in ordered]
        yield PredictedRun(pairs, tagging, others)
