"""A tagger that marks every word that ends as a training mention did."""

from collections.abc import Callable, Sequence
from typing import Any

from spanref.harness.taggers import Tagger, register_tagger


@register_tagger("endings")
class Endings(Tagger):
    letters: int = 4

    def train(self, texts: Sequence[Any], seed: int | None, update: Callable) -> Callable:
        known = {
            sentence.words[end - 1][-self.letters :]: f"B-{label}"
            for text in texts
            for sentence in text
            for _, end, label in sentence.spans
        }

        def tags(sentence: Any) -> list[str]:
            return [known.get(word[-self.letters :], "O") for word in sentence.words]

        return lambda texts, update: [[tags(sentence) for sentence in text] for text in texts]
