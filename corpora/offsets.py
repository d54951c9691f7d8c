"""Offsets that count UTF-16 units or tokens, as offsets that count characters."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace

from .annotations import Annotation
from .errors import QuotingError, SpanrefError
from .layout import Offsets
from .model import Span

_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")

Words = Mapping[str, Sequence[str]]


def from_utf16(annotations: Sequence[Annotation], texts: Mapping[str, str]) -> list[Annotation]:
    middles = {
        name: [found.start() + n + 1 for n, found in enumerate(_TWO_UNITS.finditer(text))]
        for name, text in texts.items()
    }

    def position(item: Annotation, unit: int) -> int:
        own = middles.get(item.document_id, [])
        if own[(before := bisect_left(own, unit)) : before + 1] == [unit]:
            raise SpanrefError(f"{_where(item)}: UTF-16 offset {unit} is inside a character")
        return unit - before

    return [
        replace(item, span=Span(position(item, start), position(item, end), label))
        for item in annotations
        for start, end, label in [item.span]
    ]


def refuse_if_units_matter(annotations: Sequence[Annotation], texts: Mapping[str, str]) -> None:
    """For tools that run in a browser, where a span with no mention could count either way."""
    first = {name: found.start() for name in texts if (found := _TWO_UNITS.search(texts[name]))}
    for item in annotations:
        if item.mention is None and first.get(item.document_id, item.span.end) < item.span.end:
            raise SpanrefError(
                f"{_where(item)}: an emoji or the like comes before offset {item.span.end}, which "
                "may count UTF-16 units, as doccano's do. Set --offsets to utf-16 or characters."
            )


def likeliest(
    annotations: Sequence[Annotation], texts: Mapping[str, str | None], words: Words
) -> Offsets:
    """For records that have tokens. One bad row must not decide how all the others are read."""

    def fits_text(item: Annotation) -> bool:
        (start, end, _), text = item.span, texts[item.document_id] or ""
        return 0 <= start < end <= len(text) and _agrees(text[start:end], item.mention)

    misfits: dict[Offsets, int] = {
        "tokens": sum(not _fits_tokens(item, words, 0) for item in annotations),
        "tokens-inclusive": sum(not _fits_tokens(item, words, 1) for item in annotations),
    }
    if all(texts[item.document_id] is not None for item in annotations):
        misfits["characters"] = sum(not fits_text(item) for item in annotations)
    best, *others = sorted(misfits, key=lambda kind: misfits[kind])
    margin = max(1, len(annotations) // 100)
    if close := [kind for kind in others if misfits[kind] - misfits[best] < margin]:
        raise SpanrefError(
            f"{annotations[0].place}: the file does not show what its offsets count. Set "
            f"--offsets to {' or '.join([best, *close])}."
        )
    return best


def from_tokens(
    item: Annotation, words: Words, tokens: Sequence[tuple[int, int]], inclusive: bool
) -> Annotation:
    first, end, label = item.span
    if not _fits_tokens(item, words, inclusive):
        message = f"{_where(item)}: {first}-{end}"
        if not 0 <= first < end + inclusive <= len(tokens):
            raise SpanrefError(f"{message} is not a span of its {len(tokens)} tokens")
        found = " ".join(words[item.document_id][first : end + inclusive])
        raise QuotingError(
            f"{message} are the tokens {found!r}, but the file records {item.mention!r}",
            f"{message} are not the tokens that the file records",
        )
    span = Span(tokens[first][0], tokens[end + inclusive - 1][1], label)
    return replace(item, span=span, mention=None)


def _fits_tokens(item: Annotation, words: Words, inclusive: int) -> bool:
    own, first, end = words[item.document_id], item.span.start, item.span.end + inclusive
    return 0 <= first < end <= len(own) and _agrees("".join(own[first:end]), item.mention)


def _agrees(found: str, mention: str | None) -> bool:
    return mention is None or "".join(found.split()) == "".join(mention.split())


def _where(item: Annotation) -> str:
    return f"{item.place}: document {item.document_id!r}"
