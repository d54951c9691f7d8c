"""Labels that are meant to be the same, and are not."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable

from .errors import listing, log
from .model import Span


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


def count_other_labels(
    file: object, predicted: Iterable[Iterable[Span]], labels: Collection[str], *, chosen: bool
) -> int:
    """Warns of predictions outside the task's `labels`, unless the user has `chosen` those."""
    others = Counter(s.label for spans in predicted for s in spans if s.label not in labels)
    if alike := unmatched_spellings(others, labels):
        log.warning(
            f"{file}: predicted and gold labels differ only in spelling: {alike}. They count as "
            "different labels, unless you rename them."
        )
    if others and not chosen:
        left_out = listing(f"{label} ({times})" for label, times in others.most_common())
        log.warning(f"{file}: left out predictions whose label the corpus lacks: {left_out}")
    return others.total()
