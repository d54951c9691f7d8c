"""Decoding with vLLM: one base model, and any number of adapters."""

import importlib
from collections.abc import Iterator
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from ...corpora import SpanrefError
from ..models.hardware import release_memory
from ..prompting.grammars import with_ending
from ..store.store import Adapter
from .base import Completion, Engine, EngineSetup, Requests
from .child_errors import naming_the_cause
from .following import Vocabulary
from .registry import register_engine
from .vllm_options import check_options, engine_options
from .vllm_outputs import Output


@register_engine("vllm")
class VllmEngine(Engine):
    follows_lists = samples = stops_loops = uses_several_gpus = True

    def __init__(self, setup: EngineSetup) -> None:
        super().__init__(setup)
        self._requests: dict[str, Any] = {}
        with naming_the_cause("vLLM did not start"):
            self._vllm: Any = importlib.import_module("vllm")
            self._llm: Any = self._vllm.LLM(**engine_options(setup, self._vllm.EngineArgs))

    @classmethod
    def check(cls, setup: EngineSetup) -> None:
        if not find_spec("vllm"):
            raise SpanrefError(
                "generation.engine is vllm, but it is not installed: add the vllm extra"
            )
        check_options(setup)

    def generate(self, requests: Requests) -> Iterator[dict[int, Completion]]:
        adapter, engine = requests.adapter, self._llm.llm_engine
        lora = None if adapter is None else self._lora_request(adapter, requests.prompts[0])
        as_input = importlib.import_module("vllm.inputs").tokens_input
        going: dict[str, Output] = {}

        def submit(output: Output) -> None:
            request = output.next_request()
            within = self._within(request.grammar) if request.grammar else {}
            parameters = self._parameters(request.limit, **within, **request.drawing)
            engine.add_request(request.id, as_input(request.prompt), parameters, lora_request=lora)
            going[request.id] = output

        # LLM.generate would stay silent until the whole run is done.
        for number in range(len(requests.prompts)):
            if number not in requests.answered:
                submit(Output(requests, number, self.stop_ids, lambda: self._vocabulary))
        while engine.has_unfinished_requests():
            for result in engine.step():
                output, found = going[result.request_id], result.outputs[0]
                if result.finished and found.finish_reason not in ("stop", "length"):
                    raise SpanrefError(f"vLLM ended a request with {found.finish_reason!r}")
                output.read(found.token_ids)
                if not (result.finished or output.has_ended or output.has_strayed):
                    continue
                if not result.finished:
                    engine.abort_request([result.request_id])
                del going[result.request_id]
                # Only a list is taken up again. Any other output ends when vLLM says so.
                if output.has_ended or not output.is_a_list:
                    yield {output.number: self.completion(output.written, output.loop_end)}
                else:
                    submit(output)

    def close(self) -> None:
        self._llm.llm_engine.engine_core.shutdown()
        self._llm = None
        release_memory()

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
            # Both engines stop on the same tokens, and on no others.
            stop_token_ids=self.stop_ids,
            ignore_eos=True,
            detokenize=False,
            **extra,
        )

    def _within(self, grammar: str) -> dict[str, Any]:
        parameters = importlib.import_module("vllm.sampling_params").StructuredOutputsParams
        return {"structured_outputs": parameters(grammar=with_ending(grammar, self.stop_ids))}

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
        sampling = self._parameters(1, logprobs=5, skip_reading_prefix_cache=True)
        [result] = self._llm.generate(
            [{"prompt_token_ids": prompt}], sampling, lora_request=lora, use_tqdm=False
        )
        return {token: entry.logprob for token, entry in result.outputs[0].logprobs[0].items()}
