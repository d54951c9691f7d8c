"""The fewest neighbouring words that tell one occurrence of a string from the others."""

from bisect import bisect_left, bisect_right
from operator import neg

from ..corpora.text.text_index import overlapping_starts, shared_around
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
    never = len(lefts) + len(rights) + 1
    budget = never - 1 if most_words is None else min(most_words, never - 1)
    # For each rival, the fewest words before, or else after, in which it differs.
    needs = []
    for rival in rivals:
        left, right = shared_around(text, start, rival, end - start, len(text))
        before = bisect_right(lefts, left - start, key=neg)
        after = bisect_right(rights, end + right)
        needs.append(
            (before if before < len(lefts) else never, after if after < len(rights) else never)
        )
    needs.sort(reverse=True)
    afters, options = sorted(after for _, after in needs), []
    for before in sorted({0, *(before for before, _ in needs if before <= budget)}):
        while needs and needs[-1][0] <= before:
            del afters[bisect_left(afters, needs.pop()[1])]
        told_apart = bisect_right(afters, budget - before)
        after = afters[told_apart - 1] if told_apart else 0
        options.append((len(afters) - told_apart, before + after, before, after))
    *_, before, after = min(options)
    return text[lefts[before] : start], text[end : rights[after]]
