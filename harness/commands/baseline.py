"""The `baseline` command: one tagger, trained and scored without a study."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...corpora import Span
from ...corpora.audit import leaked
from ...corpora.errors import SpanrefError, log, validating
from ...corpora.labels import check_spelling
from ...corpora.model import keep_labels, labels_of
from ...corpora.text.sentences import inexpressible
from ...experiments.settings.baselines import baseline_from
from ...scorers import DetailedScore
from ...scorers.counts import Protocol, is_scored
from ...scorers.stages import evaluate_spans
from ..progress import showing_progress
from ..taggers.base import TAGGERS, Tagger, tag_corpus, training_texts
from .arguments import Corpus, Labels, documents_in, with_labels


@dataclass(frozen=True)
class BaselineResult:
    """A trained tagger's predictions and score.

    `inexpressible` counts the test spans that no tagger can find, by cause.
    """

    score: DetailedScore
    predictions: dict[str, list[Span]]
    illegal_transitions: int
    inexpressible: dict[str, int]

    def as_dict(self) -> dict[str, Any]:
        return self.score.as_dict() | {
            "illegal_transitions": self.illegal_transitions,
            "inexpressible": self.inexpressible,
        }


def baseline(
    kind: str,
    train: Corpus,
    test: Corpus,
    *,
    settings: Mapping[str, Any] | None = None,
    seed: int = 13,
    labels: Labels = None,
    protocol: Protocol = "strict",
) -> BaselineResult:
    """Train a tagger of any `kind`, with the `settings` that a study's baseline takes."""
    with validating(kind):
        tagger = baseline_from({**(settings or {}), "kind": kind}, TAGGERS)
    if not isinstance(tagger, Tagger):
        raise SpanrefError(f"{kind} takes no training set. Name it under `baselines` in a study.")
    taught, scored = documents_in(train), documents_in(test)
    what, remedy = "labels of the test and training sets", "Make them one with --rename."
    check_spelling(labels_of(scored), labels_of(taught), what, remedy)
    scored, labels = with_labels(scored, labels or labels_of(taught + scored))
    is_scored(scored[0], protocol)  # An unknown protocol is refused before any training.
    texts = training_texts(keep_labels(taught, labels))
    if shared := leaked(scored, taught):
        log.warning(f"{len(shared)} of {len(scored)} test texts are also training texts.")
    tagger.fetch()
    with showing_progress(1) as progress, progress.job(kind) as update:
        spans, illegal = tag_corpus(tagger.train(texts, seed, update), scored, update)
    score = evaluate_spans(scored, spans, protocol).details
    return BaselineResult(score, spans, illegal, inexpressible(scored))
