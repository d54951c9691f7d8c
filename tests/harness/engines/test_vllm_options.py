"""What vLLM is asked for. The last tests hold our calls to the release that is installed."""

import inspect
import re
import tomllib
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import pytest
from packaging.requirements import Requirement
from spanref.corpora import SpanrefError
from spanref.experiments.settings.generation import Decoding
from spanref.harness.engines import vllm_options
from spanref.harness.engines.base import EngineSetup
from spanref.harness.engines.vllm_options import check_options, engine_options
from support.paths import PROJECT


@pytest.fixture(autouse=True)
def cuda_build(monkeypatch):
    monkeypatch.setattr(vllm_options, "versions", lambda names: {"vllm": "0.36.0"})


def setup(longest=900, rank=16, precision="bfloat16", kind="llama", **settings):
    config = SimpleNamespace(model_type=kind, num_attention_heads=24, num_key_value_heads=8)
    files = SimpleNamespace(source="m", folder=Path("m"))
    chat = SimpleNamespace(config=config, files=files, context=10_000)
    return EngineSetup(chat, Decoding(**settings), longest, rank, precision)


def option(name, known=object, **changes):
    return engine_options(setup(**changes), known).get(name)


def test_there_is_room_for_each_rank_and_length_in_few_sizes():
    assert option("max_lora_rank", rank=None) is None
    for name, key, asked in (("max_lora_rank", "rank", 512), ("max_model_len", "longest", 9999)):
        sizes = {n: option(name, **{key: n}) for n in range(1, asked + 1, 7)}
        assert all(n <= size <= 10_000 for n, size in sizes.items())
        assert len({*sizes.values()}) < 12  # Each new size would start the engine again.


def test_adapters_add_in_a_fixed_order_where_the_release_can():
    newer = SimpleNamespace(lora_split_k_reduction="atomic")
    assert [option("lora_split_k_reduction", known) for known in (newer, object)] == [
        "kernel",
        None,
    ]


def test_memory_is_left_to_vllm_unless_a_share_is_set():
    assert [option("gpu_memory_utilization", memory_share=s) for s in (None, 0.5)] == [None, 0.5]


def test_drafts_are_off_only_in_a_batch_too_full_for_them():
    usual, large = (option("speculative_config", draft_tokens=8, concurrency=n) for n in (32, 256))
    (_, full, drafted), rest = large.pop("num_speculative_tokens_per_batch_size")
    assert large == usual and 32 <= full < 256 and drafted == 8 and rest == (full + 1, 256, 0)
    assert "num_speculative_tokens_per_batch_size" not in usual


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"precision": "float32"}, "adapters in float32.*Set `precision` to bfloat16"),
        ({"precision": "float16", "kind": "gemma2"}, "not run it in float16"),
        ({"gpus": 5}, "24 attention heads.*one of 1, 2, 4, 8, 24"),
        ({"temperature": 2.5}, "no temperature above 2"),
        ({"gpus": 3}, "8 key heads among 3"),
    ],
)
def test_what_it_cannot_serve_is_refused(changes, message):
    with pytest.raises(SpanrefError, match=message):
        check_options(setup(**changes))


def test_what_it_can_serve_is_not(monkeypatch):
    check_options(setup(precision="float32", rank=None))
    check_options(setup(precision="float16", gpus=4))
    assert option("tensor_parallel_size", gpus=4) == 4
    monkeypatch.setattr(vllm_options, "versions", lambda names: {"vllm": "0.36.0+cpu"})
    check_options(setup(precision="float32"))


def test_the_pins_are_plain_and_within_our_ranges():
    lines = (PROJECT / "constraints-vllm.txt").read_text("utf-8").splitlines()
    pins = dict(
        re.fullmatch(r"([\w.-]+)==([\w.]+)", line).groups() for line in lines if line[0] != "#"
    )
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    for wanted in map(Requirement, [*project["dependencies"], *extras["train"], *extras["vllm"]]):
        assert wanted.name == "spanref" or pins[wanted.name.lower()] in wanted.specifier


def test_the_installed_release_takes_our_options():
    vllm = pytest.importorskip("vllm")
    from vllm.config import SpeculativeConfig, StructuredOutputsConfig, lora, model

    options = engine_options(setup(draft_tokens=8, concurrency=256, gpus=2), vllm.EngineArgs)
    inspect.signature(SpeculativeConfig).bind(**options["speculative_config"])
    StructuredOutputsConfig(**options["structured_outputs_config"])
    inspect.signature(vllm.EngineArgs).bind(**options)
    assert get_args(lora.MaxLoRARanks) == vllm_options.ALLOWED_RANKS
    assert set(model._FLOAT16_NOT_SUPPORTED_MODELS) <= set(vllm_options.NOT_IN_FLOAT16)


def test_the_installed_release_takes_our_calls(monkeypatch):
    """The engine runs against stand-ins that have the release's signatures, and needs no device."""
    vllm = pytest.importorskip("vllm")
    from unittest.mock import create_autospec

    from spanref.harness.engines.base import Requests
    from spanref.harness.engines.vllm_engine import VllmEngine
    from spanref.harness.store.store import Adapter
    from vllm.logprobs import Logprob
    from vllm.v1.engine.core_client import EngineCoreClient

    def result(logprob=0.0):
        output = vllm.CompletionOutput(0, "", [5, 5, 5], None, [{5: Logprob(logprob)}])
        return [vllm.RequestOutput("q0-1", None, [1], None, [output], finished=False)]

    starting = create_autospec(vllm.LLM)
    llm = starting.return_value
    llm.llm_engine = inner = create_autospec(vllm.LLMEngine, instance=True)
    inner.engine_core = create_autospec(EngineCoreClient, instance=True)
    llm.generate.side_effect = [result(-1.0), result(-2.0)]
    inner.has_unfinished_requests.side_effect = [True, False]
    inner.step.return_value = result()
    monkeypatch.setattr(vllm, "LLM", starting)
    vars((given := setup()).chat).update(
        tokenizer=SimpleNamespace(eos_token_id=2, added_tokens_decoder={}), stop_ids=[2], decode=str
    )

    engine, adapter = VllmEngine(given), Adapter(Path("a"), "a")
    requests = Requests([[1]], 9, adapter, ['start: "a"'], loop_finder=lambda n: lambda ids: 2)
    [found] = engine.generate(requests)
    engine.close()
    assert (found[0].finish_reason, found[0].tokens) == ("loop", 2)
    assert inner.add_request.call_args.args[1] == {"type": "token", "prompt_token_ids": [1]}
    inner.abort_request.assert_called_once_with(["q0-1"])
