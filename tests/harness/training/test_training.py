"""Real training on a tiny model with random weights."""

import shutil

import pytest
from support.needs import needs_model

needs_model()
import torch
from spanref.corpora import SpanrefError
from spanref.experiments.settings.models import Model
from spanref.harness.models.chat import Chat
from spanref.harness.models.files import locate
from spanref.harness.models.hardware import auto_precision
from spanref.harness.models.weights import load_base
from spanref.harness.prompting.encoding import Example, generation_limit
from spanref.harness.training import trainer
from spanref.harness.training.packing import NO_LOSS, pack
from torch.optim.optimizer import register_optimizer_step_post_hook


@pytest.mark.parametrize(
    ("stop", "settings"),
    [
        (3, {"method": "qlora", "keep": "best"}),
        (4, {"method": "qlora", "precision": "bfloat16"}),
        (2, {"method": "lora", "precision": "float16", "dora": True}),
        (4, {"method": "lora", "optimiser": "adamw-8bit", "rank": 32}),
    ],
    ids=["between epochs", "within one", "as one ends", "8-bit state"],
)
def test_resumed_training_repeats_an_unbroken_one(train, examples, monkeypatch, stop, settings):
    monkeypatch.setattr("spanref.harness.training.checkpoints.seconds_between", lambda _: 0)
    settings, steps = settings | {"batch_size": 2, "dropout": 0.1, "epochs": 3}, []
    settings["development"] = [Example(examples[0].prompt, [200] * 9)]
    unbroken = train(**settings)

    def on_step(done, *_):
        steps.append(done)
        if done == stop and steps.count(stop) == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(on_step=on_step, resumable=True, **settings)
    before = len(steps)
    resumed = train(on_step=on_step, resumable=True, **settings)
    assert [*dict.fromkeys(steps[before:])] == [*range(stop - 1, 7)]
    assert (resumed.record, resumed.file) == (unbroken.record, unbroken.file)
    assert [*resumed.development_losses] == [2, 4, 6]
    assert resumed.kept_step == (2 if "keep" in settings else None)


def test_only_the_target_and_its_end_of_turn_token_are_supervised(chat, examples):
    assert chat.end_of_turn == chat.tokenizer.pad_token_id != chat.tokenizer.eos_token_id
    supervised = chat.tokenizer.decode([n for n in pack(examples).labels if n != NO_LOSS])
    assert supervised == "a<|end|><|end|>una respuesta larga<|end|>bb<|end|>"


def test_an_example_beyond_a_thousand_tokens_is_trained_on_whole(train, passes_made):
    train([Example([5] * 1100, [6, 2])], epochs=1)
    assert [made.tokens for made in passes_made] == [1102]


def test_the_seed_decides_the_adapter(train):
    a, b, c = (train(seed=seed, dropout=0.1).weights for seed in (13, 13, 17))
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


@pytest.mark.parametrize("method", ["qlora", "lora"])
@pytest.mark.parametrize("precision", ["float32", "bfloat16", "float16"])
def test_only_the_arithmetic_has_the_studys_precision(train, passes_made, usual, precision, method):
    states = []
    with register_optimizer_step_post_hook(lambda optimiser, *_: states.append(optimiser.state)):
        trained = train(precision=precision, method=method)
    assert {made.dtype for made in passes_made} == {getattr(torch, precision)}
    moments = [moment for state in states[-1].values() for moment in state.values()]
    assert {t.dtype for t in [*states[-1], *moments, *trained.weights.values()]} == {torch.float32}
    if method == "lora":
        assert trained.losses == pytest.approx(usual.losses, rel=0.02)
    assert trained.losses[-1] < 0.9 * trained.losses[0]
    # Even the initial weights were never rounded.
    assert not any(torch.equal(w, w.bfloat16().float()) for w in trained.weights.values())


def test_a_step_that_overflows_float16_is_skipped_and_is_no_divergence(train, monkeypatch):
    monkeypatch.setattr(trainer, "_FIRST_LOSS_SCALE", 2.0**22)
    trained = train(precision="float16", epochs=12, schedule="constant_with_warmup")
    assert 0 < trained.skipped_steps < 11
    assert trained.losses[-1] < trained.losses[1] == pytest.approx(trained.losses[0], rel=1e-3)
    with pytest.raises(SpanrefError, match="every step's gradient overflowed"):
        train(precision="float16", epochs=1)


def test_the_steps_are_measured_apart(usual):
    assert len(usual.step_seconds) == len(usual.losses) and min(usual.step_seconds) > 0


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
