"""GLiNER (Zaratiana et al., 2024), which finds the spans of labels that it is given by name."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from pydantic import Field, PositiveInt

from ...corpora import SpanrefError
from ...corpora.parsing.extras import read_by_a_library, require
from ...corpora.windows import windows
from ..libraries import with_torch
from ..models import hardware
from ..models.files import Layout
from ..progress import Update
from .base import Found, ZeroShotTagger, register_tagger
from .pretrained import HubIdOrFolder, Pretrained


@register_tagger("gliner")
class GlinerTagger(Pretrained, ZeroShotTagger):
    model: HubIdOrFolder = "urchade/gliner_multi-v2.1"
    threshold: float = Field(default=0.5, gt=0, lt=1)
    nested: bool = False
    batch_size: PositiveInt = 8

    libraries = ("gliner",)
    layout = Layout("gliner_config.json", ("model.safetensors", "pytorch_model.bin"))

    def inputs(self) -> dict[str, Any]:
        require("the gliner baseline", self.libraries, "gliner")
        return super().inputs()

    def find(
        self, texts: Sequence[str], labels: Mapping[str, str | None], update: Update
    ) -> list[list[Found]]:
        model, names = self._load(), [*labels]
        fits = partial(_fits, model, names)
        if not fits("."):
            raise SpanrefError(f"model {self.model}: {len(names)} labels leave no room for a text")
        pieces = [(n, *piece) for n, text in enumerate(texts) for piece in _pieces(text, 0, fits)]
        found: list[list[Found]] = [[] for _ in texts]
        for done in range(0, len(pieces), self.batch_size):
            update(done, len(pieces))
            batch = pieces[done : done + self.batch_size]
            answers = model.inference(
                [piece for *_, piece in batch],
                names,
                flat_ner=not self.nested,
                threshold=self.threshold,
                batch_size=self.batch_size,
            )
            for (n, at, _), spans in zip(batch, answers, strict=True):
                found[n] += [
                    (at + s["start"], at + s["end"], s["label"], s["score"]) for s in spans
                ]
        return found

    def _load(self) -> Any:
        with read_by_a_library(self.model, "a GLiNER model"):
            # Unless it is strict, a weight that the file lacks stays random.
            return with_torch("gliner").GLiNER.from_pretrained(
                str(self.files.folder), map_location=hardware.device(), strict=True
            )


def _fits(model: Any, labels: Sequence[str], text: str) -> bool:
    """Whether the model reads all of it. The library would cut the rest off."""
    processor = model.data_processor
    tokenizer = processor.transformer_tokenizer
    words = [word for word, _, _ in processor.words_splitter(text)]
    asked = words
    # A bi-encoder reads the labels apart from the text.
    if not getattr(model.config, "labels_encoder", None):
        [asked], _ = processor.prepare_inputs([words], labels)
    tokens = tokenizer(asked, is_split_into_words=True, verbose=False)["input_ids"]
    return len(words) <= model.config.max_len and len(tokens) <= tokenizer.model_max_length


def _pieces(text: str, at: int, fits: Callable[[str], bool]) -> Iterator[tuple[int, str]]:
    """Each with its offset. A text is halved, at the ends of sentences, until it fits."""
    if len(text) > 1 and not fits(text):
        for start, end in windows(text, (len(text) + 1) // 2):
            yield from _pieces(text[start:end], at + start, fits)
    elif text.strip():
        yield at, text
