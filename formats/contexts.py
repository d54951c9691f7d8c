"""The fewest neighbouring words that tell one occurrence of a string from the others."""

from bisect import bisect_left, bisect_right

from ..corpora.text.text_index import overlapping_starts
from ..grounders.words import word_edges


def shortest_context(text: str, start: int, end: int, most_words: int | None) -> tuple[str, str]:
    """The text before and after, with words after preferred on a tie.

    If `most_words` are too few, it is the context that the fewest other occurrences share.
    """
    rivals = [at for at in overlapping_starts(text, text[start:end]) if at != start]
    if not rivals:
        return "", ""
    starts, ends = word_edges(text)
    # The text's own two ends come last, because white space there can be all that differs.
    lefts = [start, *reversed(starts[: bisect_left(starts, start)]), 0]
    rights = [end, *ends[bisect_right(ends, end) :], len(text)]
    budget = len(lefts) + len(rights) if most_words is None else most_words
    best = len(rivals), 0, start, end
    for before, left in enumerate(lefts):
        if before > budget:
            break
        alike = rivals = _sharing(text, left, start, end, rivals)
        for after, right in enumerate(rights[: budget - before + 1]):
            alike = _sharing(text, start, start, right, alike)
            if (len(alike), before + after) < best[:2]:
                best = len(alike), before + after, left, right
            if not alike:
                budget = before + after - 1
                break
    return text[best[2] : start], text[end : best[3]]


def _sharing(text: str, left: int, start: int, right: int, rivals: list[int]) -> list[int]:
    """The rivals of the occurrence at `start` that have the same text around them."""
    passage, back = text[left:right], start - left
    return [at for at in rivals if at >= back and text.startswith(passage, at - back)]
