"""The examples that share the most telling words with the query."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from importlib import import_module
from typing import Any

import regex

from ...corpora import Document, Query
from ...corpora.text.sentences import UNSPACED
from .choosers import register_example_chooser
from .similarity import most_similar

# In scripts that have no spaces, each character stands for a word.
_WORD = regex.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+|\S")


@register_example_chooser("bm25", by_window=True)
def by_bm25(
    documents: Sequence[Document], count: int, seed: int
) -> Callable[[Query], Sequence[Document]]:
    index = _index(tuple(document.text for document in documents))

    def likeness(text: str) -> Any:
        return index.get_scores(words) if (words := _words(text)) else [0] * len(documents)

    return most_similar(documents, count, seed, likeness)


@lru_cache(maxsize=2)
def _index(texts: tuple[str, ...]) -> Any:
    index = import_module("bm25s").BM25()
    index.index([*map(_words, texts)], show_progress=False)
    return index


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())
