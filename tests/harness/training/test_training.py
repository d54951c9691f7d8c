"""Real training on a tiny model with random weights."""

import copy
import shutil

import pytest
from support.needs import needs_model

needs_model()
import torch

needs_model()

from safetensors.torch import load_file
from spanref.corpora import SpanrefError
from spanref.experiments.models import Model
from spanref.experiments.training_settings import Training
from spanref.harness.models.chat import Chat, has_plain_attention
from spanref.harness.models.files import locate
from spanref.harness.models.hardware import auto_precision
from spanref.harness.models.weights import load_base
from spanref.harness.prompting.encoding import Example, generation_limit
from spanref.harness.store.records import WEIGHTS
from spanref.harness.training import trainer
from spanref.harness.training.packing import NO_LOSS, PACKED_ATTENTION, pack, summed_loss
from transformers import AutoConfig, AutoModelForCausalLM


@pytest.fixture
def examples(chat, questions):
    targets = ["a", "", "una respuesta larga", "bb"]
    return [Example(p, chat.target_ids(t)) for p, t in zip(questions, targets, strict=True)]


def train(chat, examples, folder, seed=13, **settings):
    settings = Training(**{"rank": 4, "epochs": 3, "batch_size": 4, "dropout": 0, **settings})
    return trainer.train_adapter(
        chat, examples, settings, auto_precision(), seed, folder, lambda done, total: None
    )


@pytest.mark.parametrize("method", ["qlora", "lora"])
@pytest.mark.parametrize("stop", [3, 4], ids=["between epochs", "within one"])
def test_resumed_training_repeats_an_unbroken_one(
    chat, examples, tmp_path, monkeypatch, method, stop
):
    monkeypatch.setattr("spanref.harness.training.checkpoints.SECONDS_BETWEEN", 0)
    settings, steps = {"method": method, "batch_size": 2, "dropout": 0.1}, []
    unbroken = train(chat, examples, tmp_path / "unbroken", **settings)
    (tmp_path / "kept").mkdir()

    def on_step(done, total):
        steps.append(done)
        if len(steps) == stop:
            raise KeyboardInterrupt

    def attempt():
        own = Training(rank=4, epochs=3, **settings)
        return trainer.train_adapter(
            chat, examples, own, auto_precision(), 13, tmp_path, on_step, tmp_path / "kept"
        )

    with pytest.raises(KeyboardInterrupt):
        attempt()
    assert attempt() == unbroken
    assert steps == [*range(1, stop + 1), *range(stop, 7)]
    assert (tmp_path / WEIGHTS).read_bytes() == (tmp_path / "unbroken" / WEIGHTS).read_bytes()


def small_model(family, **options):
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2, "head_dim": 16}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
    config = AutoConfig.for_model(
        family, vocab_size=259, initializer_range=0.1, **sizes, **heads, **options
    )
    return AutoModelForCausalLM.from_config(config)


def test_a_sliding_window_rules_out_packing():
    assert not has_plain_attention(small_model("mistral", sliding_window=8).config)
    assert has_plain_attention(
        small_model("qwen2", sliding_window=8, use_sliding_window=False).config
    )


def test_only_the_target_and_its_end_of_turn_token_are_supervised(chat, examples):
    assert chat.end_of_turn == chat.tokenizer.pad_token_id != chat.tokenizer.eos_token_id
    labels = pack(examples)["labels"][0]
    supervised = chat.tokenizer.decode(labels[labels != NO_LOSS])
    assert supervised == "a<|end|><|end|>una respuesta larga<|end|>bb<|end|>"


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize("family", ["llama", "qwen2", "qwen3", "mistral"])
def test_packing_gives_the_loss_and_gradients_of_stock_transformers(family, examples, shared):
    if not shared:
        examples = [Example([n + 5, *p], t) for n, (p, t) in enumerate(examples)]
    stock = small_model(family, sliding_window=None)
    packed = copy.deepcopy(stock)
    assert has_plain_attention(packed.config)
    packed.set_attn_implementation(PACKED_ATTENTION)
    expected = sum(
        len(t) * stock(torch.tensor([p + t]), labels=torch.tensor([[NO_LOSS] * len(p) + t])).loss
        for p, t in examples
    )
    found = summed_loss(packed, pack(examples))
    torch.testing.assert_close(found, expected)
    (found + expected).backward()
    for ours, theirs in zip(packed.parameters(), stock.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad, atol=1e-3, rtol=1e-3)


def test_dividing_a_batch_does_not_change_training(chat, examples, tmp_path, monkeypatch):
    together = train(chat, examples, tmp_path / "a", learning_rate=5e-3)
    monkeypatch.setattr(trainer, "_TOKENS_A_PASS", 1)
    alone = train(chat, examples, tmp_path / "b", learning_rate=5e-3)
    assert (together["examples_a_pass"], alone["examples_a_pass"]) == (4, 1)
    assert alone["losses"][-1] < 0.9 * alone["losses"][0]
    assert together["losses"] == pytest.approx(alone["losses"], rel=0.02)


def test_an_example_beyond_a_thousand_tokens_is_trained_on_whole(chat, tmp_path, monkeypatch):
    widths = []

    def measuring(model, batch):
        widths.append(batch["input_ids"].shape[1])
        return summed_loss(model, batch)

    monkeypatch.setattr(trainer, "summed_loss", measuring)
    train(chat, [Example([5] * 1100, [6, 2])], tmp_path, epochs=1)
    assert widths == [1102]


def test_the_seed_decides_the_adapter(chat, examples, tmp_path):
    for name, seed in (("a", 13), ("b", 13), ("c", 17)):
        train(chat, examples, tmp_path / name, seed, dropout=0.1)
    a, b, c = (load_file(tmp_path / name / WEIGHTS) for name in "abc")
    torch.testing.assert_close(a, b)
    assert not any(torch.equal(a[name], c[name]) for name in a)
    assert len(a) == 2 * 7 * 2  # layers, linear modules, matrices


def test_qlora_uses_nf4_with_double_quantisation(chat):
    state = (
        load_base(chat.files, auto_precision(), nf4=True)
        .model.layers[0]
        .mlp.up_proj.weight.quant_state
    )
    assert (state.quant_type, state.nested) == ("nf4", True)


def test_a_diverged_loss_stops_training(chat, examples, tmp_path):
    with pytest.raises(SpanrefError, match="the loss is nan"):
        train(chat, examples, tmp_path, learning_rate=1e30, epochs=6)


@pytest.mark.parametrize(("lengths", "limit"), [([10], 12), ([5] * 9, 6), ([100, 200], 239)])
def test_generation_limit(lengths, limit):
    assert generation_limit(lengths) == limit


def test_every_end_that_the_model_declares_stops_generation(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    (folder / "generation_config.json").write_text('{"eos_token_id": [0, 1]}')
    assert Chat(locate(Model(name=str(folder)))).stop_ids == [0, 1, 2]


def test_prompt_and_target_are_the_real_templates_own_tokens():
    try:
        chat = Chat(locate(Model(name="HuggingFaceTB/SmolLM2-135M-Instruct")))
    except SpanrefError as error:
        pytest.skip(str(error))
    turns = [{"role": "user", "content": "¿Qué?"}, {"role": "assistant", "content": "tos\tS"}]
    ours = chat.prompt_ids(turns[:1]) + chat.target_ids("tos\tS")
    whole = chat.tokenizer.apply_chat_template(turns)["input_ids"]
    assert whole[: len(ours)] == ours
    assert chat.tokenizer.decode(whole[len(ours) :]) == "\n"
