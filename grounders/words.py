"""Where words begin and end, also in scripts that put no space between them."""

import re
from functools import lru_cache

from .base import Location, splits_a_word

# Thai and Lao, Tibetan, Burmese, Khmer, kana and Han. Each character counts as a word.
_UNSPACED = (
    r"\u0e00-\u0eff\u0f00-\u0fff\u1000-\u109f\u1780-\u17ff"
    r"\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
)
_STANDS_ALONE = re.compile(f"[{_UNSPACED}]")


def is_whole_word(text: str, location: Location) -> bool:
    return not any(_is_inside_a_word(text, at) for at in location)


@lru_cache(maxsize=1)
def word_edges(text: str) -> tuple[list[int], list[int]]:
    """Their starts and their ends. A punctuation mark is a word, and white space is none."""
    visible = [at for at, character in enumerate(text) if not character.isspace()]
    return (
        [at for at in visible if not _is_inside_a_word(text, at)],
        [at + 1 for at in visible if not _is_inside_a_word(text, at + 1)],
    )


def words_in(text: str) -> int:
    return len(word_edges.__wrapped__(text)[0])  # The cache is for the source.


def _is_inside_a_word(text: str, at: int) -> bool:
    return splits_a_word(text, at) and not _STANDS_ALONE.search(text, at - 1, at + 1)
