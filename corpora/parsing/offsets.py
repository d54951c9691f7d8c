"""Offsets that count UTF-16 units, as offsets that count characters."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..errors import SpanrefError
from .annotations import Annotation, Source
from .input_file import InputFile

_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")


def in_characters(source: Source, texts: Mapping[str, str], file: InputFile) -> Source:
    if source.in_characters:
        return source
    source.options.add("offsets")
    offsets = file.layout.offsets
    if offsets in ("tokens", "tokens-inclusive") and source.annotations:
        raise SpanrefError(f"{source.annotations[0].place}: there are no tokens to count")
    if offsets == "utf-16":
        return replace(source, annotations=_from_utf16(source.annotations, texts))
    if offsets is None and source.foreign:
        _refuse_if_units_matter(source.annotations, texts, file.flag("offsets"))
    return source


def _from_utf16(annotations: Sequence[Annotation], texts: Mapping[str, str]) -> list[Annotation]:
    middles = {
        name: [found.start() + n + 1 for n, found in enumerate(_TWO_UNITS.finditer(text))]
        for name, text in texts.items()
    }

    def position(item: Annotation, unit: int) -> int:
        inside = middles.get(item.document_id, [])
        if inside[(before := bisect_left(inside, unit)) : before + 1] == [unit]:
            raise SpanrefError(f"{item.where}: UTF-16 offset {unit} is inside a character")
        return unit - before

    return [
        item._replace(
            span=span._replace(start=position(item, span.start), end=position(item, span.end))
        )
        for item in annotations
        for span in [item.span]
    ]


def _refuse_if_units_matter(
    annotations: Sequence[Annotation], texts: Mapping[str, str], flag: str
) -> None:
    """For tools that run in a browser, where a span with no mention could count either way."""
    first = {name: found.start() for name in texts if (found := _TWO_UNITS.search(texts[name]))}
    for item in annotations:
        if item.mention is None and first.get(item.document_id, item.span.end) < item.span.end:
            raise SpanrefError(
                f"{item.where}: an emoji or the like comes before offset {item.span.end}, which "
                f"may count UTF-16 units, as doccano's do. Set {flag} to utf-16 or characters."
            )
