"""Decoding with vLLM: one base model, and any number of adapters."""

import importlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from ...corpora import SpanrefError
from ..models.hardware import release_memory
from ..progress import WRITTEN
from ..store.store import Adapter
from .base import PROBED_TOKENS, Completion, Engine, EngineDiedError, EngineSetup, Requests
from .child_errors import ChildErrors
from .following import Vocabulary
from .registry import register_engine
from .vllm_grammars import VllmGrammars
from .vllm_options import can_reread, check_options, engine_options
from .vllm_outputs import Output


@register_engine("vllm")
class VllmEngine(Engine):
    follows_lists = samples = stops_loops = uses_several_gpus = reserves_memory = True
    gives_logprobs = True

    def __init__(self, setup: EngineSetup) -> None:
        super().__init__(setup)
        self._requests: dict[str, Any] = {}
        self._children, self._can_reread = ChildErrors(), can_reread(setup)
        with self._children.starting("vLLM did not start"):
            self._vllm: Any = importlib.import_module("vllm")
            self._llm: Any = self._vllm.LLM(**engine_options(setup, self._vllm.EngineArgs))

    @classmethod
    def check(cls, setup: EngineSetup) -> None:
        if not find_spec("vllm"):
            raise SpanrefError(
                "generation.engine is vllm, but it is not installed: add the vllm extra"
            )
        check_options(setup)

    @property
    def cached_tokens(self) -> int | None:
        cache = self._llm.llm_engine.vllm_config.cache_config
        return cache.num_gpu_blocks and cache.num_gpu_blocks * cache.block_size

    def generate(self, requests: Requests) -> Iterator[dict[int, Completion]]:
        with self._noticing_death():
            yield from self._generate(requests)

    def reread(
        self, requests: Requests, outputs: Sequence[list[int]]
    ) -> Iterator[tuple[int, list[float]]] | None:
        return self._reread(requests, outputs) if self._can_reread else None

    def _reread(
        self, requests: Requests, outputs: Sequence[list[int]]
    ) -> Iterator[tuple[int, list[float]]]:
        with self._noticing_death():
            engine, lora = self._llm.llm_engine, self._lora_of(requests)
            for number, output in enumerate(outputs):
                self._submit_whole(str(number), requests.prompts[number] + output, lora)
            while engine.has_unfinished_requests():
                for result in (result for result in engine.step() if result.finished):
                    number = int(result.request_id)
                    yield number, _last_logprobs(result.prompt_logprobs, outputs[number])

    def probe(self, prompt: list[int], adapter: Adapter | None) -> dict[int, float]:
        with self._noticing_death():
            return self._probe(prompt, adapter and self._lora_request(adapter, prompt))

    def close(self) -> None:
        self._llm.llm_engine.engine_core.shutdown()
        self._llm = None
        release_memory()

    @contextmanager
    def _noticing_death(self) -> Iterator[None]:
        try:
            yield
        except importlib.import_module("vllm.v1.engine.exceptions").EngineDeadError as error:
            discreet = "vLLM died, with a message that may quote restricted text. See its log."
            raise EngineDiedError(f"vLLM died: {self._children.cause(error)}", discreet) from error

    def _generate(self, requests: Requests) -> Iterator[dict[int, Completion]]:
        engine, lora = self._llm.llm_engine, self._lora_of(requests)
        going: dict[str, Output] = {}
        # vLLM applies a grammar's mask before it takes log-probabilities, so those are read again.
        rereading: dict[str, Output] = {}
        keeps = {"logprobs": 0} if requests.with_logprobs and not requests.grammars else {}
        if requests.with_logprobs and not (keeps or self._can_reread):
            raise SpanrefError(
                "vLLM's CPU build cannot give `confidence` under a constraint in a study with "
                "adapters: set `generation.engine: transformers`"
            )

        def submit(output: Output) -> None:
            request = output.next_request()
            within = self._within(request.grammar) if request.grammar else {}
            parameters = self._parameters(request.limit, **within, **request.drawing, **keeps)
            self._submit(request.id, request.prompt, parameters, lora)
            going[request.id] = output

        def answer(output: Output, entries: Any) -> dict[int, Completion]:
            logprobs = _last_logprobs(entries, output.written) if entries else None
            return {output.number: self.completion(output.written, output.loop_end, logprobs)}

        # LLM.generate would stay silent until the whole run is done.
        for number in range(len(requests.prompts)):
            if number not in requests.answered:
                tokens = self.stop_ids, self._grammars, lambda: self._vocabulary
                submit(Output(requests, number, *tokens))
        while engine.has_unfinished_requests():
            written = 0
            for result in engine.step():
                if result.request_id in rereading:
                    if result.finished:
                        yield answer(rereading.pop(result.request_id), result.prompt_logprobs)
                    continue
                output, found = going[result.request_id], result.outputs[0]
                if result.finished and found.finish_reason not in ("stop", "length"):
                    raise SpanrefError(f"vLLM ended a request with {found.finish_reason!r}")
                written += output.read(found.token_ids)
                if not (result.finished or output.has_ended or output.has_strayed):
                    continue
                if not result.finished:
                    engine.abort_request([result.request_id])
                del going[result.request_id]
                # Only a list is taken up again. Any other output ends when vLLM says so.
                if output.is_a_list and not output.has_ended:
                    submit(output)
                elif requests.with_logprobs and not keeps:
                    rereading[name := f"whole-{output.number}"] = output
                    self._submit_whole(name, requests.prompts[output.number] + output.written, lora)
                else:
                    yield answer(output, found.logprobs)
            requests.meter.add(WRITTEN, written)

    def _submit(self, name: str, prompt: list[int], parameters: Any, lora: Any) -> None:
        as_input = importlib.import_module("vllm.inputs").tokens_input
        self._llm.llm_engine.add_request(name, as_input(prompt), parameters, lora_request=lora)

    def _submit_whole(self, name: str, tokens: list[int], lora: Any) -> None:
        """A prompt with its output, for their log-probabilities."""
        self._submit(name, tokens, self._parameters(1, prompt_logprobs=0), lora)

    def _lora_of(self, requests: Requests) -> Any:
        return requests.adapter and self._lora_request(requests.adapter, requests.prompts[0])

    @cached_property
    def _grammars(self) -> VllmGrammars:
        return VllmGrammars(self.tokenizer, self.stop_ids)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._chat)

    def _parameters(self, limit: int, temperature: float = 0.0, **extra: Any) -> Any:
        return self._vllm.SamplingParams(
            temperature=temperature,
            repetition_penalty=1.0,
            presence_penalty=0.0,
            frequency_penalty=0.0,
            max_tokens=limit,
            ignore_eos=True,
            detokenize=False,
            # Both engines stop on the same tokens, and on no others.
            **{"stop_token_ids": self.stop_ids} | extra,
        )

    def _within(self, grammar: str) -> dict[str, Any]:
        parameters = importlib.import_module("vllm.sampling_params").StructuredOutputsParams
        stop_ids = self._grammars.stop_ids
        return {"structured_outputs": parameters(grammar=grammar), "stop_token_ids": stop_ids}

    def _lora_request(self, adapter: Adapter, prompt: list[int]) -> Any:
        # vLLM caches weights by id and prefixes by name, so both must follow the weights.
        if adapter.digest not in self._requests:
            request = importlib.import_module("vllm.lora.request").LoRARequest(
                f"adapter-{adapter.digest}", len(self._requests) + 1, str(adapter.folder)
            )
            if self._probe(prompt, request) == self._probe(prompt, None):
                raise SpanrefError(
                    f"{adapter.folder}: this adapter changes nothing under vLLM, which ignores "
                    "one whose modules it cannot match. Try generation.engine: transformers."
                )
            self._requests[adapter.digest] = request
        return self._requests[adapter.digest]

    def _probe(self, prompt: list[int], lora: Any) -> dict[int, float]:
        # A cached prefix alone can change the last bits, and would pass for the adapter's effect.
        sampling = self._parameters(1, logprobs=PROBED_TOKENS, skip_reading_prefix_cache=True)
        [result] = self._llm.generate(
            [{"prompt_token_ids": prompt}], sampling, lora_request=lora, use_tqdm=False
        )
        return {token: entry.logprob for token, entry in result.outputs[0].logprobs[0].items()}


def _last_logprobs(entries: Any, tokens: Sequence[int]) -> list[float]:
    """`entries` end with one for each of the `tokens`."""
    first = len(entries) - len(tokens)
    return [entries[first + at][token].logprob for at, token in enumerate(tokens)]
