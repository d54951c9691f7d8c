"""The markers in a copy that stand in a loop: a passage that the source has fewer times."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

from ..corpora.text.text_index import overlapping_starts, shared_around
from .base import Candidate, Location
from .words import words_in

# A shorter passage may come twice by a slip in copying, unless it follows itself at once.
_FEWEST_WORDS = 3
# A passage that the source lacks may be one that it has twice, miscopied the same way each time.
_FEWEST_WORDS_IF_MISCOPIED = 12
# These keep a long loop linear: characters compared on each side, and earlier markers tried.
_REACH, _MOST_TWINS = 200, 32


def repeats(source: str, candidates: Sequence[Candidate], copy: str | None) -> dict[int, Location]:
    """The number of each candidate that is in a loop, with the stretch of the copy that repeats."""
    if copy is None or copy.strip() == source.strip():
        return {}
    in_source = cache(lambda passage: sum(1 for _ in overlapping_starts(source, passage)))
    earlier: dict[tuple[str, str], list[int]] = defaultdict(list)
    times, found = Counter[tuple[str, int, str]](), {}
    placed = ((item.position_in_copy, n, item.label) for n, item in enumerate(candidates))
    for (start, end), number, label in sorted((at, n, label) for at, n, label in placed if at):
        twins = earlier[copy[start:end], label]
        if twins and twins[-1] < start:
            twin, left, right = _likest(copy, twins[-_MOST_TWINS:], start, end)
            gap = start - twin - (end - start)
            if left + right >= gap - 1:  # Only a space, at most, parts it from its twin's passage.
                passage, lead, before = copy[twin:end], start - twin, 0
            else:
                passage, lead, before = copy[start - left : end + right], left, 1
            times[passage, lead, label] += 1
            least = _FEWEST_WORDS if in_source(passage) else _FEWEST_WORDS_IF_MISCOPIED
            is_telling = not before or words_in(passage) >= least or not copy[end + right :].strip()
            if is_telling and before + times[passage, lead, label] > in_source(passage):
                found[number] = start - min(left, max(gap, 0)), end + min(right, max(gap, 0))
        twins.append(start)
    return found


def _likest(copy: str, twins: Sequence[int], start: int, end: int) -> tuple[int, int, int]:
    """The earlier marker with the most text in common, and how much on the left and the right."""
    best = twins[-1], -1, 0
    for twin in reversed(twins):
        left, right = shared_around(copy, twin, start, end - start, _REACH)
        if left + right >= min(start - twin - (end - start), _REACH):
            return twin, left, right
        if left + right > best[1] + best[2]:
            best = twin, left, right
    return best
