"""Each family that gets spanref's attention gives what plain transformers gives."""

import copy
import shutil

import pytest
from support.needs import needs_model

needs_model()
import torch
from peft import PeftModel
from spanref.corpora import SpanrefError
from spanref.experiments.settings.generation import Decoding
from spanref.experiments.settings.models import Model
from spanref.experiments.settings.training import Training
from spanref.harness.engines import serving_weights
from spanref.harness.engines.base import EngineSetup
from spanref.harness.engines.caching import PREFIXED_ATTENTION
from spanref.harness.engines.decoding import Decoder, Reader, Writing
from spanref.harness.engines.transformers_engine import TransformersEngine
from spanref.harness.models.chat import Chat
from spanref.harness.models.families import TESTED_TYPES, shares_prefixes
from spanref.harness.models.files import locate
from spanref.harness.models.random_adapter import random_adapter
from spanref.harness.models.weights import load_base
from spanref.harness.prompting.encoding import Example
from spanref.harness.training.attention import PACKED_ATTENTION
from spanref.harness.training.loss import plain_loss
from spanref.harness.training.packing import NO_LOSS, pack
from transformers import AutoConfig, AutoModelForCausalLM

SHAPE = {"vocab_size": 259, "hidden_size": 24, "intermediate_size": 48, "num_hidden_layers": 2}
SHAPE |= {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.2}
SHAPE |= {"pad_token_id": None, "bos_token_id": None, "eos_token_id": 0}
# The window is shorter than the shared prefix, and than most prompts.
MIXED = {"sliding_window": 5, "layer_types": ["sliding_attention", "full_attention"]}
GEMMA = MIXED | {"head_dim": 8, "query_pre_attn_scalar": 5}
VISION = {
    "hidden_size": 8,
    "intermediate_size": 8,
    "num_hidden_layers": 1,
    "num_attention_heads": 1,
}
LONG_ROPE = {"rope_type": "longrope", "short_factor": [1, 2, 3], "long_factor": [4, 5, 6]}
FAMILIES = {
    "llama": {"tie_word_embeddings": True},
    "qwen2": MIXED | {"use_sliding_window": True},
    "qwen3": {"head_dim": 8},
    "smollm3": {"no_rope_layers": [1, 0]},
    "mistral": {"sliding_window": 5},
    "gemma3_text": GEMMA,
    "gemma3": {"text_config": SHAPE | GEMMA, "vision_config": VISION},
    "phi": {"partial_rotary_factor": 2 / 3},
    "phi3": {
        "sliding_window": 9,
        "max_position_embeddings": 4096,
        "original_max_position_embeddings": 512,
        "rope_parameters": LONG_ROPE,
    },
}
STOP = 0


def config_of(family):
    own = copy.deepcopy(FAMILIES[family])
    return AutoConfig.for_model(family, **own if "text_config" in own else SHAPE | own)


def chat_for(config, tiny_model, folder):
    shutil.copytree(tiny_model, folder, ignore=shutil.ignore_patterns("*.safetensors"))
    config.save_pretrained(folder)
    return Chat(locate(Model(name=str(folder))))


@pytest.fixture(params=FAMILIES)
def model(request):
    torch.manual_seed(13)
    return AutoModelForCausalLM.from_config(config_of(request.param)).eval()


def test_no_family_is_listed_without_its_test():
    assert {config_of(name).get_text_config().model_type for name in FAMILIES} == {*TESTED_TYPES}
    assert not shares_prefixes(AutoConfig.for_model("gemma2"))


@pytest.mark.parametrize("shared", [7, 0])
def test_packing_gives_the_plain_loss_and_gradients(model, shared):
    opening, lengths = list(range(10, 10 + shared)), [(1, 4), (12, 1), (3, 9)]
    drawn = [[torch.randint(20, 200, (n,)).tolist() for n in pair] for pair in lengths]
    examples = [Example(opening + prompt, target) for prompt, target in drawn]
    packed = copy.deepcopy(model)
    packed.set_attn_implementation(PACKED_ATTENTION)
    expected = sum(
        len(t) * model(torch.tensor([p + t]), labels=torch.tensor([[NO_LOSS] * len(p) + t])).loss
        for p, t in examples
    )
    found = plain_loss(packed, pack(examples))
    torch.testing.assert_close(found, expected)
    (found + expected).backward()
    for ours, theirs in zip(packed.parameters(), model.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(
    ("shared", "longest", "drafts", "tokens_a_pass"),
    [(0, 9, 0, 999), (0, 9, 4, 4), (7, 9, 0, 5), (7, 40, 4, 999)],
)
@torch.inference_mode()
def test_every_token_is_chosen_from_the_plain_logits(model, shared, longest, drafts, tokens_a_pass):
    opening = torch.randint(1, 6, (shared,)).tolist()
    rows = [Writing(opening + torch.randint(1, 6, (n,)).tolist()) for n in (1, longest, 4)]
    # Few distinct tokens make some drafts right. The last answer outgrows the cache's first room.
    answers = {
        id(row): [*torch.randint(1, 4, (n,)).tolist(), STOP]
        for row, n in zip(rows, (20, 3, 70), strict=True)
    }
    expected = {
        id(row): model(torch.tensor([row.prompt + answers[id(row)]])).logits[0] for row in rows
    }

    def choose(logits, choosing):
        for found, row in zip(logits, choosing, strict=True):
            place = len(row.prompt) + len(row.written) - 1
            torch.testing.assert_close(found, expected[id(row)][place], atol=1e-4, rtol=0)
        return torch.tensor([answers[id(row)][len(row.written)] for row in choosing])

    model.set_attn_implementation(PREFIXED_ATTENTION)
    reader = Reader(model, True, tokens_a_pass)
    prefix = reader.read([opening]).cache if shared else None
    Decoder(reader, choose, [STOP], 99, drafts).decode(prefix, rows, lambda _: None)
    assert [row.written for row in rows] == list(answers.values())


@pytest.mark.skipif(torch.cuda.is_available(), reason="only a CPU widens its weights")
def test_a_large_model_stays_in_16_bits_and_answers_as_in_float32(
    model, tiny_model, tmp_path, monkeypatch
):
    monkeypatch.setattr(serving_weights, "_LARGE", 0)
    monkeypatch.setattr(serving_weights, "_TILE", 16)
    chat, prompt = chat_for(model.config, tiny_model, tmp_path / "model"), list(range(20, 40))
    model.bfloat16().save_pretrained(chat.files.folder)
    adapter = random_adapter(chat.files, Training(rank=4), tmp_path / "adapter")
    engine = TransformersEngine(EngineSetup(chat, Decoding(), 99, 4, "float32"))
    plain = PeftModel.from_pretrained(load_base(chat.files, "float32", nf4=False), adapter.folder)
    expected = plain(input_ids=torch.tensor([prompt])).logits[0, -1].log_softmax(-1).tolist()
    found = engine.probe(prompt, adapter)
    assert found == pytest.approx({token: expected[token] for token in found}, abs=2e-5)
    assert found != pytest.approx(engine.probe(prompt, None), abs=1e-3)
    assert {tile.dtype for tile in engine._model.lm_head.buffers()} == {torch.bfloat16}


@pytest.mark.parametrize(
    ("family", "remedy"), [("mistral3", "Save the mistral model inside it"), ("t5", "decoder-only")]
)
def test_what_is_no_causal_model_is_refused_from_its_config(family, remedy, tiny_model, tmp_path):
    with pytest.raises(SpanrefError, match=remedy):
        chat_for(AutoConfig.for_model(family), tiny_model, tmp_path / "model")


def test_a_long_rope_model_is_kept_within_its_short_table(tiny_model, tmp_path):
    assert chat_for(config_of("phi3"), tiny_model, tmp_path / "model").context == 512
