"""Tag sequences and the spans of tokens that they stand for."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from ..model import Span

Scheme = Literal["iob1", "iob2", "bioes"]
Decoding = Literal["lenient", "strict", "repaired"]

OUTSIDE = "O"
_FROM_BILOU = {"L": "E", "U": "S"}


@lru_cache(4096)
def _parts(tag: str) -> tuple[str, str]:
    return _FROM_BILOU.get(tag[0], tag[0]), tag[2:]


def scheme_of(tags: Iterable[str]) -> Scheme:
    """Never IOB1, which cannot be told from IOB2 with mistakes."""
    return "bioes" if any(_parts(tag)[0] in "ES" for tag in tags) else "iob2"


@lru_cache(16384)
def may_follow(before: str, tag: str, scheme: Scheme) -> bool:
    (last, last_label), (prefix, label) = _parts(before), _parts(tag)
    continues = last in "BI" and label == last_label
    if scheme == "bioes":
        return continues if prefix in "IE" else last not in "BI"
    needs_a_span = "B" if scheme == "iob1" else "I"
    return prefix in "BIO" and (continues or prefix != needs_a_span)


def illegal_transitions(tags: Sequence[str], scheme: Scheme) -> int:
    """The two ends of a sentence count as O."""
    return sum(not may_follow(*pair, scheme) for pair in pairwise([OUTSIDE, *tags, OUTSIDE]))


def encode_tags(spans: Iterable[Span], length: int, scheme: Scheme = "iob2") -> list[str]:
    """`spans` count tokens, and do not overlap."""
    tags = [OUTSIDE] * length
    for span in sorted(spans):
        start, end, label = span.start, span.end, span.label
        prefixes = ["B", *"I" * (end - start - 1)]
        if scheme == "bioes":
            prefixes[-1] = "E" if end - start > 1 else "S"
        elif scheme == "iob1" and not (start and tags[start - 1][2:] == label):
            prefixes[0] = "I"
        tags[start:end] = [f"{prefix}-{label}" for prefix in prefixes]
    return tags


def decode_tags(
    tags: Sequence[str], scheme: Scheme = "iob2", decoding: Decoding = "lenient"
) -> list[Span]:
    """Spans that count tokens."""
    if decoding == "lenient":
        return _runs(tags)
    if decoding == "repaired":
        tags = encode_tags(_runs(tags), len(tags), scheme)
    if scheme == "iob1":
        return _runs(_without_stray_begins(tags))
    return [
        span for span in _runs(tags) if not illegal_transitions(tags[span.start : span.end], scheme)
    ]


def _runs(tags: Sequence[str]) -> list[Span]:
    """As conlleval reads them: any tag that cannot continue a span opens one."""
    spans: list[Span] = []
    last, last_label = OUTSIDE, ""
    for at, (prefix, label) in enumerate(map(_parts, tags)):
        if prefix in "IE" and last in "BI" and label == last_label:
            spans[-1] = Span(spans[-1].start, at + 1, label)
        elif prefix != OUTSIDE:
            spans.append(Span(at, at + 1, label))
        last, last_label = prefix, label
    return spans


def _without_stray_begins(tags: Sequence[str]) -> list[str]:
    """As seqeval does, this also drops a B that a stray one follows."""
    stray = [not may_follow(*pair, "iob1") for pair in pairwise([OUTSIDE, *tags, OUTSIDE])]
    return [
        OUTSIDE if stray[at] or (tag[0] == "B" and stray[at + 1]) else tag
        for at, tag in enumerate(tags)
    ]
