"""Each key of `training` has its effect on the weights or the losses."""

import math

import pytest
from support.needs import needs_model

needs_model()

import torch
from spanref.harness.models.hardware import gpu_count
from spanref.harness.models.weights import load_base
from spanref.harness.prompting.encoding import Example
from spanref.harness.training.divergence import DivergedError
from spanref.harness.training.packing import NO_LOSS
from torch.optim.optimizer import register_optimizer_step_post_hook

needs_gpu = pytest.mark.skipif(not gpu_count(), reason="it needs a GPU")


def norm(trained, matrix):
    return math.hypot(*(w.norm() for name, w in trained.weights.items() if matrix in name))


def stock_loss(model, examples, *, on_prompt=False):
    total = count = 0
    for prompt, target in examples:
        labels = (prompt if on_prompt else [NO_LOSS] * len(prompt)) + target
        ids, expected = (
            torch.tensor([row], device=model.device) for row in (prompt + target, labels)
        )
        tokens = sum(label != NO_LOSS for label in labels[1:])
        total, count = total + tokens * model(ids, labels=expected).loss.item(), count + tokens
    return total / count


@pytest.fixture
def base(chat):
    return load_base(chat.files, "float32", nf4=False)


def test_weight_decay_shrinks_the_weights(train):
    # In the first step, A has no gradient yet.
    plain, decayed = (train(epochs=1, weight_decay=decay) for decay in (0, 20))
    assert norm(decayed, "lora_A") == pytest.approx((1 - 20 * 5e-3) * norm(plain, "lora_A"))


def test_the_gradient_is_clipped_unless_the_limit_is_zero(train):
    settings = {"optimiser": "sgd", "learning_rate": 1, "epochs": 1}
    assert norm(train(max_grad_norm=0.25, **settings), "lora_B") == pytest.approx(0.25, rel=1e-3)
    assert norm(train(max_grad_norm=0, **settings), "lora_B") > 1.5


@pytest.mark.parametrize(
    ("optimiser", "state", "dtype"),
    [
        ("adamw-8bit", "state1", torch.uint8),
        ("adafactor", "exp_avg_sq_row", torch.float32),
        pytest.param("paged-adamw", "state1", torch.float32, marks=needs_gpu),
        pytest.param("paged-adamw-8bit", "state1", torch.uint8, marks=needs_gpu),
    ],
)
def test_the_optimiser_is_the_one_named(train, optimiser, state, dtype):
    used = []
    with register_optimizer_step_post_hook(lambda stepped, *_: used.append(stepped)):
        trained = train(optimiser=optimiser, rank=64)
    assert {kept[state].dtype for kept in used[-1].state.values()} == {dtype}
    assert getattr(used[-1], "is_paged", False) == optimiser.startswith("paged")
    assert trained.losses[-1] < trained.losses[0]


def test_rslora_scales_by_the_root_of_the_rank(train, usual):
    assert train(rslora=True, alpha=4).losses == pytest.approx(usual.losses)  # 4 / √4 = 8 / 4


@pytest.mark.parametrize(("method", "precision"), [("lora", "float32"), ("qlora", "bfloat16")])
def test_dora_learns_magnitudes(train, method, precision):
    short, longer = (train(dora=True, method=method, precision=precision, epochs=n) for n in (1, 2))
    magnitudes = [name for name in longer.weights if "magnitude" in name]
    assert len(magnitudes) == 14
    assert not any(torch.equal(short.weights[name], longer.weights[name]) for name in magnitudes)


def test_the_loss_on_the_prompt_counts_a_shared_prefix_for_each_example(train, base, examples):
    trained = train(prompt_loss=True, development=examples, learning_rate=1e-12, epochs=1)
    assert trained.examples_a_pass == 4
    assert trained.losses[0] == pytest.approx(stock_loss(base, examples, on_prompt=True), rel=1e-4)
    assert trained.development_losses[1] == pytest.approx(stock_loss(base, examples), rel=1e-4)


def test_the_development_loss_changes_no_weight(train, examples):
    settings = {"method": "qlora", "dropout": 0.1, "batch_size": 3, "epochs": 2.5}
    plain, watched = train(**settings), train(development=examples[1:], **settings)
    assert watched.file == plain.file
    assert (plain.development_losses, watched.development_examples) == ({}, 3)
    assert [*watched.development_losses] == [2, 4, 5]
    heard = [(step, {"loss": loss}) for step, loss in enumerate(watched.losses, 1)]
    heard += [(n, {"development_loss": loss}) for n, loss in watched.development_losses.items()]
    assert watched.heard == sorted(heard, key=lambda news: news[0])


def test_keeping_the_best_saves_the_epoch_with_the_lowest_loss(train, base, examples, tmp_path):
    development = [Example(examples[0].prompt, examples[3].target[:1])]  # A wrong answer.
    trained = train(keep="best", development=development, epochs=8, learning_rate=0.02)
    losses = trained.development_losses
    assert 1 < trained.kept_step == min(losses, key=losses.get) < 8
    base.load_adapter(str(tmp_path))
    assert stock_loss(base, development) == pytest.approx(losses[trained.kept_step], rel=1e-4)


@pytest.mark.parametrize(
    ("settings", "step", "sign"),
    [
        ({"epochs": 2}, 2, "the loss is nan"),
        ({"epochs": 2, "development": [Example([5, 6], [7])]}, 1, "the development loss is nan"),
        ({"epochs": 1, "weight_decay": 1e30}, 1, "the weights are not finite"),
    ],
)
def test_divergence_is_named_with_its_step(train, settings, step, sign):
    message = f"diverged at step {step}: {sign}. Lower training.learning_rate"
    with pytest.raises(DivergedError, match=message) as raised:
        train(learning_rate=1e30, **settings)
    assert [*map(math.isfinite, raised.value.so_far.losses)] == [True]
    assert not raised.value.so_far.development_losses
