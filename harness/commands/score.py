"""The `score` command: predicted spans against gold."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...corpora import Document, Layout, Span
from ...corpora.errors import listing
from ...corpora.labels import unmatched_spellings
from ...corpora.reading import read_runs
from ...scorers import DetailedScore
from ...scorers.counts import Protocol
from ...scorers.details import detailed, tally
from .arguments import Corpus, Labels, task_of

log = logging.getLogger("spanref")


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
) -> DetailedScore:
    """Score predicted spans by exact start, end and label. `layout` is for the predictions."""
    [run] = predicted_runs(corpus, [predictions], labels, protocol, layout)
    found = detailed([tally(*pair, protocol) for pair in run.pairs])
    return replace(found, tagging=run.tagging, other_labels=run.other_labels)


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
        spans = (span for in_document in predicted.values() for span in in_document)
        others = Counter(span.label for span in spans if span.label not in chosen)
        if alike := unmatched_spellings(others, chosen):
            log.warning(
                f"{file}: predicted and gold labels differ only in spelling: {alike}. They count "
                "as different labels, unless you --rename the corpus's."
            )
        if others and not labels:
            left_out = listing(f"{label} ({times})" for label, times in others.most_common())
            log.warning(f"{file}: left out predictions whose label the corpus lacks: {left_out}")
        pairs = [(doc, [s for s in predicted[doc.id] if s.label in chosen]) for doc in ordered]
        yield PredictedRun(pairs, tagging, others.total())
