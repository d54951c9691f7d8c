"""A pretrained encoder as a baseline. Its keys can be checked without torch."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PositiveInt

from ...experiments.settings.files import beside_its_file
from ..libraries import with_torch
from ..models import hardware
from ..progress import Update
from .base import Tag, Tagger, Text, register_tagger


def _hub_id_or_folder(path: Any) -> Any:
    here = isinstance(path, str) and beside_its_file(path).is_dir()
    return str(beside_its_file(path)) if here else path


@register_tagger("encoder")
class EncoderTagger(Tagger):
    model: Annotated[str, BeforeValidator(_hub_id_or_folder)] = (
        "google-bert/bert-base-multilingual-cased"
    )
    revision: str | None = None
    epochs: float = Field(default=5.0, gt=0)
    learning_rate: float = Field(default=5e-5, gt=0)
    batch_size: PositiveInt = 16
    max_tokens: int = Field(default=256, ge=8)

    keys_of_version_1 = "name kind model revision epochs learning_rate batch_size max_tokens"
    seeded = True
    needs_device = True

    @cached_property
    def _classifier(self) -> Any:
        return with_torch(".taggers.token_classifier").TokenClassifier(self)

    def inputs(self) -> dict[str, Any]:
        inputs = super().inputs()
        del inputs["model"], inputs["revision"]
        files, size = self._classifier.files, self._classifier.size
        return inputs | {"max_tokens": size, "model_revision": files.revision}

    def model_name(self) -> str:
        return self.model

    def environment(self) -> dict[str, Any]:
        return hardware.environment()

    def fetch(self) -> None:
        self._classifier.files.fetch_weights()

    def train(self, texts: Sequence[Text], seed: int | None, update: Update) -> Tag:
        return self._classifier.train(texts, seed, update)
