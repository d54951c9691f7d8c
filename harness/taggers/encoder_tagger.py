"""A pretrained encoder as a baseline. Its keys can be checked without torch."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from pydantic import Field, PositiveInt

from ..libraries import with_torch
from ..progress import Update
from .base import Tag, Tagger, Text, register_tagger
from .pretrained import HubIdOrFolder, Pretrained


@register_tagger("encoder")
class EncoderTagger(Pretrained, Tagger):
    model: HubIdOrFolder = "google-bert/bert-base-multilingual-cased"
    epochs: float = Field(default=5.0, gt=0)
    learning_rate: float = Field(default=5e-5, gt=0)
    batch_size: PositiveInt = 16
    max_tokens: int = Field(default=256, ge=8)

    keys_of_version_1 = "name kind model revision epochs learning_rate batch_size max_tokens"
    seeded = True

    @cached_property
    def _classifier(self) -> Any:
        return with_torch(".taggers.token_classifier").TokenClassifier(self)

    def inputs(self) -> dict[str, Any]:
        return super().inputs() | {"max_tokens": self._classifier.size}

    def train(self, texts: Sequence[Text], seed: int | None, update: Update) -> Tag:
        return self._classifier.train(texts, seed, update)
