"""Batched decoding with transformers."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import cached_property, partial
from typing import Any

import torch
from peft import PeftModel
from transformers import TopPLogitsWarper

from ...corpora import SpanrefError
from ..models.families import shares_prefixes
from ..models.hardware import device, release_memory
from ..models.weights import lay_out_for_decoding, load_base
from ..prompting.encoding import shared_prefix
from ..store.store import Adapter
from .base import Completion, Engine, EngineSetup, Requests, Sampling
from .caching import PREFIXED_ATTENTION, roomy_cache
from .decoding import CACHE, Decoder, Row
from .masking import Masks
from .registry import register_engine


@register_engine("transformers")
class TransformersEngine(Engine):
    follows_lists = samples = serves_dora = stops_loops = True

    def __init__(self, setup: EngineSetup) -> None:
        super().__init__(setup)
        self._settings, self._plain = setup.settings, shares_prefixes(setup.chat.config)
        # Loaded now, so that a model that does not load fails once and not for each run.
        self._base: Any = load_base(setup.chat.files, setup.precision, nf4=False)
        if self._plain:
            self._base.set_attn_implementation(PREFIXED_ATTENTION)
        lay_out_for_decoding(self._base)
        # That may untie the output layer, which peft would warn of at each merge.
        self._base.config.tie_word_embeddings = False
        self._model: Any = None
        self._adapter: Adapter | None = None

    @classmethod
    def check(cls, setup: EngineSetup) -> None:
        if setup.settings.draft_tokens and not shares_prefixes(setup.chat.config):
            raise SpanrefError(
                f"model {setup.chat.files.source}: with transformers, `generation.draft_tokens` "
                "needs a Llama, Qwen or Mistral model with no sliding window"
            )

    def generate(self, requests: Requests) -> Iterator[dict[int, Completion]]:
        if self._model is None or requests.adapter != self._adapter:
            self._load(requests.adapter)
        return self._decode(requests)

    def close(self) -> None:
        self._model = self._base = None
        release_memory()

    @cached_property
    def _masks(self) -> Masks:
        return Masks(self._chat, self._model.get_output_embeddings().out_features)

    def _load(self, adapter: Adapter | None) -> None:
        self._model = None
        release_memory()
        # Merging is faster, but in 16 bits it would round small updates away.
        merging = adapter is not None and self.precision == "float32"
        model = self._copy_of_base(own_weights=merging)
        if adapter is not None:
            adapted: Any = PeftModel.from_pretrained(model, adapter.folder)
            # peft only warns of weights that it cannot place, and leaves those matrices at zero.
            if not any(w.any() for name, w in adapted.named_parameters() if "lora_B" in name):
                raise SpanrefError(
                    f"{adapter.folder}: this adapter changes nothing. It does not fit the model, "
                    "or its training ended within the warm-up's first step."
                )
            model = adapted.merge_and_unload() if merging else adapted
        lay_out_for_decoding(model)
        self._model, self._adapter = model.eval(), adapter

    def _copy_of_base(self, *, own_weights: bool) -> Any:
        """No adapter touches the base itself, because unmerging would not restore it exactly."""
        if own_weights:  # A GPU need not have room for both.
            return deepcopy(self._base.to("cpu")).to(device())
        base = self._base.to(device())
        shared = {id(tensor): tensor for tensor in (*base.parameters(), *base.buffers())}
        return deepcopy(base, shared)

    @torch.inference_mode()
    def _decode(self, requests: Requests) -> Iterator[dict[int, Completion]]:
        prompts, at_once = requests.prompts, self._settings.concurrency
        prefix = self._read_prefix(prompts[0][: shared_prefix(prompts) if self._plain else 0])
        drafts, choose = self._settings.draft_tokens, partial(self._choose, requests.sampling)
        decoder = Decoder(self._model, choose, self.stop_ids, requests.limit, drafts)
        by_length = sorted(range(len(prompts)), key=lambda number: -len(prompts[number]))
        for first in range(0, len(prompts), at_once):
            batch = by_length[first : first + at_once]
            # Batches are cut from all the prompts, so a resumed run repeats an unbroken one.
            if batch[0] in requests.answered:
                continue
            rows = [self._row(requests, number) for number in batch]
            decoder.decode(roomy_cache() if self._plain else None, prefix, rows, requests.on_ended)
            yield {
                number: self.completion(row.written, row.loop_end(row.written))
                for number, row in zip(batch, rows, strict=True)
            }

    def _row(self, requests: Requests, number: int) -> Row:
        matcher = self._masks.start(requests.grammars[number]) if requests.grammars else None
        row = Row(requests.prompts[number], matcher, requests.loop_finder(number))
        if requests.sampling:
            generator = torch.Generator(self._model.device)
            row.generator = generator.manual_seed(requests.sampling.seeds[number])
        return row

    def _read_prefix(self, prefix: list[int]) -> Any:
        if not prefix:
            return None
        ids = torch.tensor([prefix], device=self._model.device)
        return self._model(input_ids=ids, use_cache=True, logits_to_keep=1)[CACHE]

    def _choose(
        self, sampling: Sampling | None, logits: torch.Tensor, rows: Sequence[Row]
    ) -> torch.Tensor:
        if self.precision == "float16" and not logits.amax(-1).isfinite().all():
            raise SpanrefError(
                f"model {self._chat.files.source} overflows in float16: set `precision` to "
                "bfloat16 or float32"
            )
        matchers = [row.matcher for row in rows if row.matcher is not None]
        if matchers:
            logits = self._masks.apply(logits, matchers, greedy=sampling is None)
        chosen = _sampled(logits, rows, sampling) if sampling else logits.argmax(-1)
        if matchers:
            self._masks.advance(matchers, chosen.tolist())
        return chosen


def _sampled(logits: torch.Tensor, rows: Sequence[Row], sampling: Sampling) -> torch.Tensor:
    """A row draws once for each token that it writes, so drafts do not change its sample."""
    scores: Any = logits.float() / sampling.temperature
    if sampling.top_p < 1:
        scores = TopPLogitsWarper(sampling.top_p)(None, scores)  # pyright: ignore[reportArgumentType]
    pairs = zip(scores.softmax(-1), rows, strict=True)
    return torch.cat([chances.multinomial(1, generator=row.generator) for chances, row in pairs])
