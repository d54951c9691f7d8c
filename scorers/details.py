"""A score with what lies behind it: each label's, and the near misses."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..corpora import Document, Span
from ..corpora.model import distinct_spans
from .calibration import Calibration, Judged
from .counts import MENTIONS, Counts, Protocol, Score, is_scored, ratio, total
from .mentions import Pair, count_pairs, pair_of
from .overlaps import Matches, breakdown, matches

_NONE = Counts()


class Tally(NamedTuple):
    """One document's counts by label under its protocol, then by span, and its near misses.

    `with_gaps` counts only the gold and the predicted spans that have any. `judged` has every
    predicted span with a confidence. `doubted` counts those under the threshold, and `unrated`
    those with none.
    """

    labels: dict[str, Counts]
    by_span: Counts
    matches: Matches
    with_gaps: Counts = _NONE
    judged: Sequence[Judged] = ()
    doubted: Counts = _NONE
    unrated: int = 0

    @property
    def counts(self) -> Counts:
        return _summed(self.labels.values())


@dataclass(frozen=True)
class DetailedScore(Score):
    """A score with its figures by label and by kind of match.

    `labels` has those with a gold or a predicted span, and `macro_f1` is their mean. `tagging` says
    how the predictions' tags were read, if they were tags. `other_labels` counts the predictions
    that were left out because the task lacks their label. `with_gaps` is the score of the gold
    and the predicted spans that have gaps, if any do. `calibration` is that of their confidences,
    before any threshold. `doubted` counts the right and the wrong spans that were under it.
    """

    labels: dict[str, Score]
    breakdown: dict[str, dict[str, Any]]
    tagging: dict[str, str | int] = field(default_factory=dict)
    other_labels: int = 0
    with_gaps: Score | None = None
    calibration: Calibration | None = None
    doubted: Counts = _NONE

    @property
    def macro_f1(self) -> float:
        return ratio(sum(score.f1 for score in self.labels.values()), len(self.labels))

    def as_dict(self) -> dict[str, Any]:
        return super().as_dict() | {
            "macro_f1": self.macro_f1,
            "labels": {label: score.as_dict() for label, score in self.labels.items()},
            "breakdown": self.breakdown,
            "other_labels": self.other_labels,
            **self.tagging,
            **({"with_gaps": self.with_gaps.as_dict()} if self.with_gaps else {}),
            **self._on_confidence(),
        }

    def _on_confidence(self) -> dict[str, Any]:
        if not self.calibration:
            return {}
        right, wrong, _ = self.doubted
        under = {"under_threshold": right + wrong, "under_threshold_correct": right}
        return self.calibration.as_dict() | (under if right + wrong else {})


def tally(
    document: Document,
    predicted: Collection[Span],
    protocol: Protocol,
    said: Iterable[Pair] | None = None,
    doubted: Collection[Span] = (),
) -> Tally:
    """`said` are an output's own mentions, which `mentions` takes in the place of its spans."""
    if not is_scored(document, protocol):
        return Tally({}, Counts(), Matches())
    gold, distinct = set(document.spans), set(predicted)
    wrong = distinct - gold
    given, false = _by_label(distinct), _by_label(wrong)
    expected = _by_label(document.spans if protocol == "official" else gold)
    labels = {}
    for label in given | expected:
        fp = false.get(label, 0)
        tp = given.get(label, 0) - fp
        labels[label] = Counts(tp, fp, expected.get(label, 0) - tp)
    by_span = _summed(labels.values())
    if protocol == MENTIONS:
        labels = count_pairs(document, said or (pair_of(span, document) for span in distinct))
    missed, with_gaps = gold - distinct, _NONE
    if gapped := {span for span in (*gold, *wrong) if span.has_gaps}:
        with_gaps = Counts(*(len(gapped & own) for own in (gold - missed, wrong, missed)))
    counted = labels, by_span, matches(missed, wrong), with_gaps
    if not (rated := [span for span in (*predicted, *doubted) if span.confidence is not None]):
        return Tally(*counted, unrated=len(distinct))
    judged = [(span.confidence or 0.0, span in gold) for span in distinct_spans(rated)]
    lost = {*doubted} - distinct
    under = Counts(len(lost & gold), len(lost - gold))
    return Tally(*counted, judged, under, len(distinct.difference(rated)))


def detailed(tallies: Sequence[Tally]) -> DetailedScore:
    by_label: dict[str, list[Counts]] = defaultdict(list)
    for own in tallies:
        for label, counts in own.labels.items():
            by_label[label].append(counts)
    labels = {label: total(by_label[label]) for label in sorted(by_label)}
    counts = _summed(counts for own in by_label.values() for counts in own)
    schemes = breakdown(_summed(own.by_span for own in tallies), (own.matches for own in tallies))
    gapped = _summed(own.with_gaps for own in tallies)
    judged = (span for own in tallies for span in own.judged)
    return DetailedScore(
        *counts,
        labels,
        schemes,
        with_gaps=Score(*gapped) if any(gapped) else None,
        calibration=None if without_confidence(tallies) else Calibration.of(judged),
        doubted=_summed(own.doubted for own in tallies),
    )


def without_confidence(tallies: Iterable[Tally]) -> int:
    return sum(own.unrated for own in tallies)


def _summed(counts: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(*counts, strict=True)))


def _by_label(spans: Iterable[Span]) -> dict[str, int]:
    """Not a Counter, which takes longer to make than a document's spans take to count."""
    times: dict[str, int] = {}
    for span in spans:
        times[span.label] = times.get(span.label, 0) + 1
    return times
