"""Batched decoding with transformers."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import cached_property, partial
from typing import Any

import torch
from peft import PeftModel
from transformers import TopPLogitsWarper

from ...corpora import SpanrefError
from ..models.families import TESTED_TYPES, shares_prefixes
from ..models.hardware import device, release_memory
from ..progress import READ
from ..prompting.encoding import shared_prefix
from ..store.store import Adapter
from .base import PROBED_TOKENS, Completion, Engine, EngineSetup, Requests, Sampling
from .caching import PREFIXED_ATTENTION
from .decoding import Decoder, Reader, Writing
from .masking import Masks
from .registry import register_engine
from .serving_weights import ServedBase, lay_out_for_decoding


@register_engine("transformers")
class TransformersEngine(Engine):
    follows_lists = samples = serves_dora = stops_loops = gives_logprobs = True

    def __init__(self, setup: EngineSetup) -> None:
        super().__init__(setup)
        self._settings, self._is_prefixed = setup.settings, shares_prefixes(setup.chat.config)
        # Loaded now, so that a model that does not load fails once and not for each run.
        self._base: Any = ServedBase(setup.chat, setup.precision)
        if self._is_prefixed:
            self._base.model.set_attn_implementation(PREFIXED_ATTENTION)
        self._model: Any = None
        self._adapter: Adapter | None = None

    @classmethod
    def check(cls, setup: EngineSetup) -> None:
        if setup.settings.draft_tokens and not shares_prefixes(setup.chat.config):
            raise SpanrefError(
                f"model {setup.chat.files.source}: with transformers, `generation.draft_tokens` "
                f"needs one of the types {', '.join(TESTED_TYPES)}"
            )

    def generate(self, requests: Requests) -> Iterator[dict[int, Completion]]:
        self._load(requests.adapter)
        return self._decode(requests)

    def reread(
        self, requests: Requests, outputs: Sequence[list[int]]
    ) -> Iterator[tuple[int, list[float]]]:
        self._load(requests.adapter)
        return self._reread(requests.prompts, outputs)

    def probe(self, prompt: list[int], adapter: Adapter | None) -> dict[int, float]:
        self._load(adapter)
        with torch.inference_mode():
            reader = Reader(self._model, self._is_prefixed, self._base.tokens_a_pass)
            best = reader.read([prompt]).logits[0, -1].float().log_softmax(-1).topk(PROBED_TOKENS)
        return dict(zip(best.indices.tolist(), best.values.tolist(), strict=True))

    def close(self) -> None:
        self._model = self._base = None
        release_memory()

    @cached_property
    def _masks(self) -> Masks:
        return Masks(self._chat, self._model.get_output_embeddings().out_features)

    def _load(self, adapter: Adapter | None) -> None:
        if self._model is not None and adapter == self._adapter:
            return
        self._model = None
        release_memory()
        merging = adapter is not None and self._base.merges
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
            return deepcopy(self._base.model.to("cpu")).to(device())
        base = self._base.model.to(device())
        shared = {id(tensor): tensor for tensor in (*base.parameters(), *base.buffers())}
        return deepcopy(base, shared)

    @torch.inference_mode()
    def _decode(self, requests: Requests) -> Iterator[dict[int, Completion]]:
        prompts = requests.prompts
        shared = shared_prefix(prompts) if self._is_prefixed else 0
        batches = self._batches(requests, shared)
        unread = sum(len(prompts[number]) - shared for batch in batches for number in batch)
        requests.meter.expect(READ, shared + unread)
        reader = Reader(self._model, self._is_prefixed, self._base.tokens_a_pass, requests.meter)
        prefix = reader.read([prompts[0][:shared]]).cache if shared and batches else None
        drafts, choose = self._settings.draft_tokens, partial(self._choose, requests.sampling)
        wanted = requests.with_logprobs
        decoder = Decoder(reader, choose, self.stop_ids, requests.limit, drafts, wanted)
        for batch in batches:
            rows = [self._row(requests, number) for number in batch]
            decoder.decode(prefix, rows, requests.on_ended)
            yield {
                number: self.completion(
                    row.written, row.loop_end(row.written), row.logprobs or None
                )
                for number, row in zip(batch, rows, strict=True)
            }

    @torch.inference_mode()
    def _reread(
        self, prompts: Sequence[list[int]], outputs: Sequence[list[int]]
    ) -> Iterator[tuple[int, list[float]]]:
        shared = shared_prefix(prompts) if self._is_prefixed else 0
        reader = Reader(self._model, self._is_prefixed, self._base.tokens_a_pass)
        prefix = reader.read([prompts[0][:shared]]).cache if shared else None
        for number, output in enumerate(outputs):
            yield number, reader.reread(prompts[number][shared:], output, prefix)

    def _batches(self, requests: Requests, shared: int) -> list[list[int]]:
        """They are cut from all the prompts, so a resumed run repeats an unbroken one."""
        lengths = [len(prompt) - shared for prompt in requests.prompts]
        waiting, batches = sorted(range(len(lengths)), key=lambda number: -lengths[number]), []
        while waiting:
            fitting = self._base.rows_that_fit(lengths[waiting[0]] + requests.limit)
            size = min(fitting, self._settings.concurrency)
            batches.append([number for number in waiting[:size] if number not in requests.answered])
            del waiting[:size]
        return [batch for batch in batches if batch]

    def _row(self, requests: Requests, number: int) -> Writing:
        matcher = self._masks.start(requests.grammars[number]) if requests.grammars else None
        row = Writing(requests.prompts[number], matcher, requests.loop_finder(number))
        if requests.sampling:
            generator = torch.Generator(self._model.device)
            row.generator = generator.manual_seed(requests.sampling.seeds[number])
        return row

    def _choose(
        self, sampling: Sampling | None, logits: torch.Tensor, rows: Sequence[Writing]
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


def _sampled(logits: torch.Tensor, rows: Sequence[Writing], sampling: Sampling) -> torch.Tensor:
    """A row draws once for each token that it writes, so drafts do not change its sample."""
    scores: Any = logits.float() / sampling.temperature
    if sampling.top_p < 1:
        scores = TopPLogitsWarper(sampling.top_p)(None, scores)  # pyright: ignore[reportArgumentType]
    pairs = zip(scores.softmax(-1), rows, strict=True)
    return torch.cat([chances.multinomial(1, generator=row.generator) for chances, row in pairs])
