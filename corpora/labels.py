"""Renaming labels, and finding those that are meant to be the same and are not."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from .errors import SpanrefError, listing, log
from .model import Span


@dataclass(frozen=True)
class Renaming:
    """A task's `rename`, and the labels that its corpus has as `written`."""

    names: Mapping[str, str] = field(default_factory=dict)
    written: Collection[str] = ()

    def for_file(self, found: Collection[str], own: Mapping[str, str]) -> dict[str, str]:
        """The one step from the labels `found` in predictions or answers to the task's.

        A file has the corpus's labels, unless it shows otherwise: it has one that only the task
        has, and none that the task lacks. Its `own` names come first.
        """
        names, targets, rest = self.names, {*self.names.values()}, {*found} - own.keys()
        is_renamed = rest & (targets - {*self.written}) and not rest & (names.keys() - targets)
        onward = {old: new if new in targets else names.get(new, new) for old, new in own.items()}
        steps = onward if is_renamed else {**names, **onward}
        return {old: new for old, new in steps.items() if old != new and old in found}


def plain_label(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().strip(" .")


def unmatched_spellings(labels: Collection[str], others: Collection[str]) -> str:
    """In words, those of `labels` that `others` has only in another case or spelling."""
    spelled = {plain_label(other): other for other in others}
    return listing(
        f"{label!a} and {spelled[plain_label(label)]!a}"
        for label in labels
        if label not in others and plain_label(label) in spelled
    )


def check_spelling(ours: Collection[str], theirs: Collection[str], what: str, remedy: str) -> None:
    """Refuses two sets of labels that each have a spelling of one label which the other lacks."""
    if alike := unmatched_spellings(ours, [label for label in theirs if label not in ours]):
        raise SpanrefError(f"{what} differ only in spelling: {alike}. {remedy}")


def count_other_labels(
    file: object, predicted: Iterable[Iterable[Span]], labels: Collection[str], *, chosen: bool
) -> int:
    """Warns of predictions outside the task's `labels`, unless the user has `chosen` those."""
    found = Counter(span.label for spans in predicted for span in spans)
    others = Counter({label: times for label, times in found.items() if label not in labels})
    remedy = "Rename them with --predicted-rename, or with `rename` beside them in a study."
    missed = [label for label in labels if label not in found]
    check_spelling(others, missed, f"{file}: predicted and gold labels", remedy)
    if alike := unmatched_spellings(others, labels):
        log.warning(f"{file}: left out predictions whose labels differ only in spelling: {alike}")
    if others and not chosen:
        left_out = listing(f"{label} ({times})" for label, times in others.most_common())
        log.warning(f"{file}: left out predictions whose label the corpus lacks: {left_out}")
    return others.total()
