"""Every training mention, matched again wherever its words recur."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from ...corpora import Span
from ...corpora.sentences import Sentence
from ...corpora.tags import encode_tags
from ..scheduling.executor import Update
from ..store.records import cpu_environment
from .base import Tag, Text


class Phrases:
    """Each phrase has its commonest label, or on a tie the one seen first. Case matters."""

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        seen: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        for sentence in sentences:
            for start, end, label in sentence.spans:
                seen[tuple(sentence.words[start:end])][label] += 1
        self._labels = {phrase: own.most_common(1)[0][0] for phrase, own in seen.items()}
        self._longest: Counter[str] = Counter()
        for phrase in seen:
            self._longest[phrase[0]] = max(len(phrase), self._longest[phrase[0]])

    def tags(self, words: Sequence[str]) -> list[str]:
        """From the left, the longest match at each word."""
        spans, start = [], 0
        while start < len(words):
            ends = range(min(start + self._longest[words[start]], len(words)), start, -1)
            end = next((end for end in ends if tuple(words[start:end]) in self._labels), None)
            if end:
                spans.append(Span(start, end, self._labels[tuple(words[start:end])]))
            start = end or start + 1
        return encode_tags(spans, len(words))


class Gazetteer:
    def inputs(self) -> dict[str, Any]:
        return {"kind": "gazetteer"}

    def environment(self) -> dict[str, Any]:
        return cpu_environment([])

    def fetch(self) -> None:
        """It has no weights."""

    def train(self, texts: Sequence[Text], seed: int | None, update: Update) -> Tag:
        phrases = Phrases(sentence for text in texts for sentence in text)
        return lambda texts, _: [[phrases.tags(own.words) for own in text] for text in texts]
