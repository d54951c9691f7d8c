"""A pretrained encoder, fine-tuned to tag the first subword of each word."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import torch
import transformers
from transformers import (
    AutoConfig,
    AutoModelForTokenClassification,
    AutoTokenizer,
    DataCollatorForTokenClassification,
    PrinterCallback,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)

from ...corpora import SpanrefError
from ...corpora.text.tags import OUTSIDE, encode_tags
from ..models import hardware
from ..progress import Update
from .base import Tag, Text, WordTag
from .subwords import Windower
from .viterbi import Viterbi

_NO_LOSS = -100
_TOKENS_AT_ONCE = 2048


class TokenClassifier:
    """An encoder that tags words. `settings` are those of the `encoder` baseline."""

    def __init__(self, settings: Any) -> None:
        self._settings, self.files, path = settings, settings.files, settings.model
        try:
            config = AutoConfig.from_pretrained(self.files.folder)
            self._tokenizer: Any = AutoTokenizer.from_pretrained(
                self.files.folder, add_prefix_space=True, padding_side="right"
            )
        except (OSError, ValueError) as error:
            raise SpanrefError(f"model {path}: {str(error).splitlines()[0]}") from None
        if type(config) not in transformers.MODEL_FOR_MASKED_LM_MAPPING:
            raise SpanrefError(f"model {path}: {config.model_type} is not an encoder such as BERT")
        positions = getattr(config, "max_position_embeddings", settings.max_tokens)
        size = min(settings.max_tokens, self._tokenizer.model_max_length, positions)
        self._windower, self.size = Windower(self._tokenizer, size), size

    def train(self, texts: Sequence[Text], seed: int, update: Update) -> Tag:
        labels = sorted(
            {span.label for text in texts for sentence in text for span in sentence.spans}
        )
        tags = [OUTSIDE, *(f"{prefix}-{label}" for label in labels for prefix in "BI")]
        transformers.set_seed(seed)
        model = self._load(len(tags))
        with tempfile.TemporaryDirectory() as folder:
            trainer = Trainer(
                model,
                self._arguments(folder, seed),
                DataCollatorForTokenClassification(self._tokenizer),
                [row for text in texts for row in self._examples(text, tags)],  # pyright: ignore[reportArgumentType]
                callbacks=[_Steps(update)],
            )
            trainer.remove_callback(PrinterCallback)
            trainer.train()
        return partial(self._tag, model.eval(), Viterbi(tags))

    def _load(self, tags: int) -> Any:
        """A head that came with the model was trained on other data, so it is always replaced."""
        with _quietly():
            model: Any = AutoModelForTokenClassification.from_pretrained(
                self.files.folder,
                num_labels=tags,
                ignore_mismatched_sizes=True,
                dtype=torch.float32,
            )
        if isinstance(head := getattr(model, "classifier", None), torch.nn.Linear):
            torch.nn.init.normal_(head.weight, std=0.02)
            torch.nn.init.zeros_(head.bias)
        return model

    def _arguments(self, folder: str, seed: int) -> TrainingArguments:
        arguments = TrainingArguments(
            folder,
            seed=seed,
            num_train_epochs=self._settings.epochs,
            per_device_train_batch_size=self._settings.batch_size,
            learning_rate=self._settings.learning_rate,
            warmup_steps=0.1,
            weight_decay=0.01,
            use_cpu=hardware.device() == "cpu",
            bf16=hardware.auto_precision() == "bfloat16",
            save_strategy="no",
            logging_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        hardware.keep_to_one_device(arguments)
        return arguments

    def _examples(self, text: Text, tags: list[str]) -> Iterator[dict[str, list[int]]]:
        gold = [
            tags.index(tag)
            for sentence in text
            for tag in encode_tags(sentence.spans, len(sentence.words))
        ]
        for window in self._windower.windows(
            [word for sentence in text for word in sentence.words]
        ):
            labels = [_NO_LOSS] * len(window.ids)
            for word, head in enumerate(window.heads, window.first):
                labels[head] = gold[word]
            yield {"input_ids": window.ids, "labels": labels}

    def _tag(
        self, model: Any, viterbi: Viterbi, texts: Sequence[Text], update: Update
    ) -> list[list[list[WordTag]]]:
        tagged = []
        for text, scores in zip(texts, self._scores(model, texts, update), strict=True):
            edges = pairwise([0, *accumulate(len(sentence.words) for sentence in text)])
            tagged.append([viterbi.with_marginals(scores[start:end]) for start, end in edges])
        return tagged

    @torch.inference_mode()
    def _scores(self, model: Any, texts: Sequence[Text], update: Update) -> list[Any]:
        """Each word's come from the window in which it is farthest from an edge."""
        words = [[word for sentence in text for word in sentence.words] for text in texts]
        scores = [np.zeros((len(text), model.config.num_labels)) for text in words]
        margins = [np.full(len(text), -1) for text in words]
        pending = [(n, w) for n, text in enumerate(words) for w in self._windower.windows(text)]
        pending.sort(key=lambda item: -len(item[1].ids))
        done = 0
        while done < len(pending):
            batch = pending[done : done + max(1, _TOKENS_AT_ONCE // len(pending[done][1].ids))]
            padded = self._tokenizer.pad({"input_ids": [window.ids for _, window in batch]})
            tensors = {key: torch.tensor(rows, device=model.device) for key, rows in padded.items()}
            logits = model(**tensors).logits.float().cpu().numpy()
            if not np.isfinite(logits).all():
                raise SpanrefError("training diverged: lower the encoder's learning_rate")
            for (number, window), rows in zip(batch, logits, strict=True):
                heads = np.array(window.heads)
                at = window.first + np.arange(len(heads))
                margin = np.minimum(heads, len(window.ids) - 1 - heads)
                better = margin > margins[number][at]
                scores[number][at[better]] = rows[heads[better]]
                margins[number][at[better]] = margin[better]
            update(done := done + len(batch), len(pending))
        return scores


class _Steps(TrainerCallback):
    def __init__(self, update: Update) -> None:
        self._update = update

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._update(state.global_step, state.max_steps)


@contextmanager
def _quietly() -> Iterator[None]:
    """transformers would list the new head's weights as missing."""
    usual = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers.logging.set_verbosity(usual)
