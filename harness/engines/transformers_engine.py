"""Batched greedy decoding with transformers.

`model.generate` is not used: it inherits the model's repetition penalty, which punishes copying,
and it keeps finished rows in the batch until the longest one ends.
"""

import copy
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import torch
from peft import PeftModel
from transformers.modeling_outputs import CausalLMOutputWithPast

from ...corpora import SpanrefError
from ..chat import Chat
from ..packing import shared_prefix
from ..weights import has_plain_attention, load_base, release_memory
from .answers import Answers
from .base import Adapter, Completion

if TYPE_CHECKING:
    from .masking import Masks

# transformers renamed it within the range of versions that vLLM's releases need.
_CACHE = "cache" if "cache" in CausalLMOutputWithPast.__dataclass_fields__ else "past_key_values"


class TransformersEngine:
    def __init__(self, chat: Chat, concurrency: int) -> None:
        self._chat = chat
        self._concurrency = concurrency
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
        shared = shared_prefix(prompts) if has_plain_attention(self._model) else 0
        by_length = sorted(range(len(prompts)), key=lambda number: -len(prompts[number]))
        answers = answers or Answers()
        with torch.inference_mode():
            prefix = self._read_prefix(prompts[0][:shared])
            for first in range(0, len(prompts), self._concurrency):
                batch = by_length[first : first + self._concurrency]
                # Batches are cut from all the prompts, so a resumed run repeats an unbroken one.
                if batch[0] in answers.done:
                    continue
                rests = [prompts[number][shared:] for number in batch]
                matchers = [self._masks.start(grammars[n]) for n in batch] if grammars else []
                cache = copy.deepcopy(prefix)
                written = self._decode(cache, shared, rests, limit, on_finished, matchers)
                rows = zip(batch, written, strict=True)
                answers.add({n: Completion.from_ids(ids, self._chat) for n, ids in rows})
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
        self._model, self._adapter = model.eval(), adapter

    def _read_prefix(self, prefix: list[int]) -> Any:
        if not prefix:
            return None
        ids = torch.tensor([prefix], device=self._model.device)
        return self._model(input_ids=ids, use_cache=True, logits_to_keep=1)[_CACHE]

    def _decode(
        self,
        cache: Any,
        shared: int,
        rests: list[list[int]],
        limit: int,
        on_finished: Callable[[int], None],
        matchers: list[Any],
    ) -> list[list[int]]:
        """Each row is the prefix in `cache`, then masked padding, then the rest of its prompt."""
        device, width = self._model.device, max(map(len, rests))
        ids = torch.tensor([[0] * (width - len(rest)) + rest for rest in rests], device=device)
        mask = torch.tensor(
            [[1] * shared + [0] * (width - len(rest)) + [1] * len(rest) for rest in rests],
            device=device,
        )
        if cache is not None:
            cache.batch_repeat_interleave(len(rests))
        written: list[list[int]] = [[] for _ in rests]
        active = list(written)
        for _ in range(limit):
            step = self._model(
                input_ids=ids,
                attention_mask=mask,
                position_ids=(mask.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :],
                use_cache=True,
                logits_to_keep=1,
                **{_CACHE: cache},
            )
            cache, logits = step[_CACHE], step.logits[:, -1]
            ids = (self._masks.choose(logits, matchers) if matchers else logits.argmax(-1))[:, None]
            for row, token in zip(active, ids[:, 0].tolist(), strict=True):
                row.append(token)
            going = [n for n, row in enumerate(active) if row[-1] not in self._chat.stop_ids]
            if not going:
                break
            if len(going) < len(active):
                on_finished(len(active) - len(going))
                kept = torch.tensor(going, device=device)
                cache.reorder_cache(kept)
                active, ids, mask = [active[n] for n in going], ids[kept], mask[kept]
                matchers = matchers and [matchers[n] for n in going]
            mask = torch.cat([mask, mask.new_ones(len(active), 1)], 1)
        on_finished(len(active))
        return written
