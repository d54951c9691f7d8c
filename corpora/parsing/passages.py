"""A text that comes as passages, each with the offset at which it starts."""

from collections.abc import Iterable

from ..errors import SpanrefError
from .limits import MOST_CHARACTERS


def text_of(passages: Iterable[tuple[int, str]], place: str) -> str:
    """Spaces fill the room between them, so that the file's offsets hold."""
    parts, length = [], 0
    for offset, text in sorted(passages):
        if not length <= offset <= MOST_CHARACTERS:
            fault = "overlaps the one before" if offset < length else "is too far out"
            raise SpanrefError(f"{place}: the passage at offset {offset} {fault}")
        parts += [" " * (offset - length), text]
        length = offset + len(text)
    return "".join(parts)
