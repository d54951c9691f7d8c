"""Every training mention, matched again wherever its words recur."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from ...corpora import Span
from ...corpora.text.sentences import Sentence
from ...corpora.text.tags import encode_tags
from ..progress import Update
from .base import Tag, Tagger, Text, register_tagger


class Phrases:
    """A gazetteer of the training mentions.

    Each phrase has its commonest label, or on a tie the one seen first. Case matters.
    """

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        seen: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        for sentence in sentences:
            for span in sentence.spans:
                seen[tuple(sentence.words[span.start : span.end])][span.label] += 1
        self._labels = {phrase: labels.most_common(1)[0][0] for phrase, labels in seen.items()}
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


@register_tagger("gazetteer")
class Gazetteer(Tagger):
    def train(self, texts: Sequence[Text], seed: int | None, update: Update) -> Tag:
        phrases = Phrases(sentence for text in texts for sentence in text)
        return lambda texts, _: [[phrases.tags(s.words) for s in text] for text in texts]
