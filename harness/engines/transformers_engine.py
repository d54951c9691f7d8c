"""Batched greedy decoding with transformers."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import torch
from peft import PeftModel

from ...corpora import SpanrefError
from ..models.chat import Chat, has_plain_attention
from ..models.weights import lay_out_for_decoding, load_base, release_memory
from ..training.packing import shared_prefix
from .answers import Answers
from .base import Adapter, Completion
from .caching import PREFIXED_ATTENTION, roomy_cache
from .decoding import CACHE, Decoder, Row

if TYPE_CHECKING:
    from .masking import Masks


class TransformersEngine:
    def __init__(self, chat: Chat, concurrency: int, draft_tokens: int = 0) -> None:
        self._chat = chat
        self._concurrency, self._draft_tokens = concurrency, draft_tokens
        self._model: Any = None
        self._adapter: Adapter | None = None

    def generate(
        self,
        prompts: Sequence[list[int]],
        limit: int,
        adapter: Adapter | None,
        on_finished: Callable[[int], None],
        grammars: Sequence[str] | None = None,
        answers: Answers | None = None,
    ) -> list[Completion]:
        self._load(adapter)
        plain = has_plain_attention(self._model.config)
        shared = shared_prefix(prompts) if plain else 0
        by_length = sorted(range(len(prompts)), key=lambda number: -len(prompts[number]))
        answers = answers or Answers()
        decoder = Decoder(self._model, self._choose, self._chat.stop_ids, limit, self._draft_tokens)
        with torch.inference_mode():
            prefix = self._read_prefix(prompts[0][:shared])
            for first in range(0, len(prompts), self._concurrency):
                batch = by_length[first : first + self._concurrency]
                # Batches are cut from all the prompts, so a resumed run repeats an unbroken one.
                if batch[0] in answers.done:
                    continue
                rows = {
                    n: Row(prompts[n], self._masks.start(grammars[n]) if grammars else None)
                    for n in batch
                }
                decoder.decode(
                    roomy_cache() if plain else None, prefix, [*rows.values()], on_finished
                )
                answers.add({n: Completion.from_ids(rows[n].written, self._chat) for n in batch})
        return answers.in_order(len(prompts))

    def close(self) -> None:
        self._model = None
        release_memory()

    @cached_property
    def _masks(self) -> "Masks":
        from .masking import Masks

        return Masks(self._chat, self._model.get_output_embeddings().out_features)

    def _load(self, adapter: Adapter | None) -> None:
        if self._model is not None and adapter == self._adapter:
            return
        self.close()
        model = load_base(self._chat.files, nf4=False)
        if has_plain_attention(model.config):
            model.set_attn_implementation(PREFIXED_ATTENTION)
        if adapter is not None:
            adapted: Any = PeftModel.from_pretrained(model, adapter.folder)
            # peft only warns of weights that it cannot place, and leaves those matrices at zero.
            if not any(w.any() for name, w in adapted.named_parameters() if "lora_B" in name):
                raise SpanrefError(
                    f"{adapter.folder}: this adapter changes nothing. It does not fit the model, "
                    "or its training ended within the warm-up's first step."
                )
            # Merging is faster, but in bfloat16 it would round small updates away.
            model = adapted.merge_and_unload() if model.dtype == torch.float32 else adapted
        lay_out_for_decoding(model)
        self._model, self._adapter = model.eval(), adapter

    def _read_prefix(self, prefix: list[int]) -> Any:
        if not prefix:
            return None
        ids = torch.tensor([prefix], device=self._model.device)
        return self._model(input_ids=ids, use_cache=True, logits_to_keep=1)[CACHE]

    def _choose(self, logits: torch.Tensor, rows: Sequence[Row]) -> torch.Tensor:
        if rows[0].matcher is None:
            return logits.argmax(-1)
        return self._masks.choose(logits, [row.matcher for row in rows])
