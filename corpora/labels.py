"""Labels that are meant to be the same, and are not."""

import unicodedata
from collections.abc import Collection

from .errors import listing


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
