"""Cutting long documents at sentence ends."""

import re

from .errors import SpanrefError

# A full stop before a lower-case letter is usually an abbreviation, as in "E. coli".
_SENTENCE_END = re.compile(r"""[.!?…]["'”’»)\]]?(?=\s+(\S))|[。！？\n]""")
_SPACE = re.compile(r"\s")
_VISIBLE = re.compile(r"\S")


def sentence_ends(text: str) -> list[int]:
    return [m.end() for m in _SENTENCE_END.finditer(text) if not (m.group(1) or "").islower()]


def windows(text: str, size: int | None) -> list[tuple[int, int]]:
    """Stretches of at most `size` characters, which hold all but the white space between them.

    Each takes as many whole sentences as fit. A longer sentence is cut at its last space that
    fits, or else at `size`. Gold is never consulted.
    """
    if size is not None and size < 1:
        raise SpanrefError(f"the window size must be at least 1, not {size}")
    if size is None or len(text) <= size:
        return [(0, len(text))]
    ends = {*sentence_ends(text), len(text)}
    stretches = []
    cut = 0
    while visible := _VISIBLE.search(text, cut):
        start = visible.start()
        options = range(min(start + size, len(text)), start, -1)
        cut = next((end for end in options if end in ends), None) or next(
            (end for end in options if _SPACE.match(text, end)), options[0]
        )
        stretches.append((start, start + len(text[start:cut].rstrip())))
    return stretches or [(0, 0)]
