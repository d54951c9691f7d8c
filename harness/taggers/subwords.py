"""A document's words as overlapping windows of an encoder's subwords."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple


class Window(NamedTuple):
    """As much of a text as an encoder reads at once.

    `heads` has the position in `ids` of the first subword of each word, from word `first`.
    """

    ids: list[int]
    first: int
    heads: list[int]


class Windower:
    """A window holds whole words and at most `size` tokens, and starts halfway along the last."""

    def __init__(self, tokenizer: Any, size: int) -> None:
        self._tokenizer = tokenizer
        sample = tokenizer(["a"], is_split_into_words=True)
        inner = [at for at, word in enumerate(sample.word_ids()) if word is not None]
        self._before, self._after = sample.input_ids[: inner[0]], sample.input_ids[inner[-1] + 1 :]
        self._room = size - len(self._before) - len(self._after)

    def windows(self, words: Sequence[str]) -> list[Window]:
        pieces = self._pieces(words)
        starts = [0, *accumulate(map(len, pieces))]
        windows, first, end = [], 0, 0
        while end < len(words):
            end = bisect_right(starts, starts[first] + self._room) - 1
            ids = [piece for word in pieces[first:end] for piece in word]
            heads = [len(self._before) + start - starts[first] for start in starts[first:end]]
            windows.append(Window([*self._before, *ids, *self._after], first, heads))
            halfway = bisect_left(starts, starts[first] + self._room // 2)
            first = min(max(halfway, first + 1), end)
        return windows

    def _pieces(self, words: Sequence[str]) -> list[list[int]]:
        pieces: list[list[int]] = [[] for _ in words]
        if words:
            found = self._tokenizer(
                list(words),
                is_split_into_words=True,
                add_special_tokens=False,
                split_special_tokens=True,
                verbose=False,
            )
            for word, piece in zip(found.word_ids(), found.input_ids, strict=True):
                pieces[word].append(piece)
        # Some tokenizers drop invisible characters, and such a word still needs a position.
        filler = self._tokenizer.unk_token_id or self._tokenizer.pad_token_id
        return [word[: self._room] or [filler] for word in pieces]
