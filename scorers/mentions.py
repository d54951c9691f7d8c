"""The protocol of UniversalNER and GNER, which compares normalised mentions and needs no place."""

import re
import string
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from ..corpora import Document, Span
from .counts import Counts
from .routes import Routed

# A label and a normalised mention. Offsets that lead nowhere have no mention.
Pair = tuple[str, str | None]

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(?:a|an|the)\b")


@lru_cache(maxsize=1 << 16)
def normalised(mention: str) -> str:
    return " ".join(_ARTICLE.sub(" ", mention.lower().translate(_NO_PUNCTUATION)).split())


def pair_of(span: Span, document: Document) -> Pair:
    return span.label, normalised(span.mention(document.text))


def gold_pairs(document: Document) -> set[Pair]:
    text = document.text
    return {(span.label, normalised(span.mention(text))) for span in document.spans}


def pair_said(item: Routed, document: Document) -> Pair:
    """As the model wrote it, wherever it was grounded."""
    if (mention := item.candidate.mention) is not None:
        return item.candidate.label, normalised(mention)
    return pair_of(item.span, document) if item.span else (item.candidate.label, None)


def count_pairs(document: Document, said: Iterable[Pair]) -> dict[str, Counts]:
    """By label."""
    gold, given = gold_pairs(document), {*said}
    kinds = gold & given, given - gold, gold - given
    tp, fp, fn = (Counter(label for label, _ in pairs) for pairs in kinds)
    return {label: Counts(tp[label], fp[label], fn[label]) for label in tp | fp | fn}
