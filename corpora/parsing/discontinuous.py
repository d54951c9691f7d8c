"""Spans that a file gives as several fragments."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from operator import attrgetter
from typing import TypeGuard

from ..errors import SpanrefError
from ..model import GAP, Fragment, Span
from .annotations import Annotation

_BETWEEN_FRAGMENTS = rf"(?:{GAP}| \.\.\. | )"


def fragments_of(
    place: str,
    name: str,
    label: str,
    ranges: Sequence[Sequence[int]],
    mention: str | None,
    confidence: object = None,
) -> list[Annotation]:
    """`mention` has the texts of all the fragments, or of the whole stretch."""
    pairs = [(start, end) for start, end in ranges]
    texts = [mention] * len(pairs) if mention is None or len(pairs) < 2 else _texts(mention, pairs)
    return together(
        Annotation(place, name, Span(*pair, label), text, confidence=confidence)
        for pair, text in zip(pairs, texts, strict=True)
    )


def check_outline(fragments: Sequence[Sequence[int]], start: int, end: int, place: str) -> None:
    """For a span that has a start and an end beside its fragments."""
    first, last = min(own[0] for own in fragments), max(own[1] for own in fragments)
    if (first, last) != (start, end):
        raise SpanrefError(
            f"{place}: a span is at {start}-{end}, but its fragments run from {first} to {last}"
        )


def are_fragments(value: object) -> TypeGuard[list[list[int]]]:
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(own, list) and [*map(type, own)] == [int, int] for own in value)
    )


def together(fragments: Iterable[Annotation]) -> list[Annotation]:
    """Marks them as one span. They stay apart while offsets are converted and checked."""
    own, whole = [*fragments], object()
    return [item._replace(whole=whole) for item in own] if len(own) > 1 else own


def cut_to_fit(mention: str, fragments: Sequence[Fragment]) -> list[str] | None:
    """The text of each, if `mention` has their lengths with a space or a gap mark between."""
    sizes = [end - start for start, end in fragments]
    if min(sizes) < 0 or sum(sizes) > len(mention):
        return None
    found = re.fullmatch(_BETWEEN_FRAGMENTS.join(f"(.{{{n}}})" for n in sizes), mention, re.DOTALL)
    return found and [*found.groups()]


def _texts(mention: str, fragments: Sequence[Fragment]) -> list[str]:
    for order in (fragments, sorted(fragments)):
        if texts := cut_to_fit(mention, order):
            return [*map(dict(zip(order, texts, strict=True)).__getitem__, fragments)]
    if len(mention) == max(fragments)[1] - (first := min(fragments)[0]):
        return [mention[start - first : end - first] for start, end in fragments]
    texts = []
    for start, end in fragments[:-1]:
        texts.append(mention[: end - start])
        mention = mention[end - start + 1 :]
    return [*texts, mention]


def whole_spans(annotations: Iterable[Annotation], text: str) -> Iterator[Span]:
    """Of one document. brat cuts a span at each line end, so white space alone is no gap."""
    for whole, items in groupby(annotations, attrgetter("whole")):
        if whole is None:
            yield from (item.span.with_confidence(item.confidence) for item in items)
            continue
        first, *_ = own = [*items]
        fragments = sorted((item.span.start, item.span.end) for item in own)
        for (start, end), (next_start, next_end) in pairwise(fragments):
            if next_start < end:
                raise SpanrefError(
                    f"{first.where}: the fragments {start}-{end} and {next_start}-{next_end} of "
                    "one span overlap"
                )
        yield Span.of(fragments, first.span.label, text).with_confidence(first.confidence)
