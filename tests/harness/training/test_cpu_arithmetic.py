"""The quicker arithmetic gives the loss and the gradients of the plain code."""

import pytest
from support.needs import needs_model

needs_model()
import torch
from peft import LoraConfig, get_peft_model
from spanref.harness.models.hardware import gpu_count
from spanref.harness.models.weights import load_base
from spanref.harness.prompting.encoding import Example
from spanref.harness.training import cpu_arithmetic
from spanref.harness.training.attention import PACKED_ATTENTION
from spanref.harness.training.kernels import _loss_and_gradient
from spanref.harness.training.loss import plain_loss
from spanref.harness.training.packing import pack


@pytest.mark.skipif(gpu_count() > 0, reason="it is for a CPU")
@pytest.mark.parametrize("nf4", [False, True], ids=["lora", "qlora"])
@pytest.mark.parametrize(("precision", "tolerance"), [("bfloat16", 0.05), ("float32", 1e-4)])
def test_on_a_packed_row(chat, monkeypatch, nf4, precision, tolerance):
    torch.manual_seed(13)
    config = LoraConfig(target_modules="all-linear", lora_alpha=24, init_lora_weights=False)
    model = get_peft_model(load_base(chat.files, precision, nf4=nf4), config)
    model.set_attn_implementation(PACKED_ATTENTION)
    row = pack([Example([5, 6, 7, *range(n, 2 * n)], [*range(9, n)]) for n in (20, 31)])
    attended, attend = [], cpu_arithmetic.attend
    monkeypatch.setattr(cpu_arithmetic, "attend", lambda *a: attended.append(None) or attend(*a))
    with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bfloat16"):
        with monkeypatch.context() as patch:
            patch.setattr(cpu_arithmetic, "MOST_KEYS", 0)
            expected = _loss_and_gradient(model, plain_loss, row)
        assert not attended
        cpu_arithmetic.add_updates_in_place(model)
        found = _loss_and_gradient(model, plain_loss, row)
    assert bool(attended) == (precision == "bfloat16")
    assert any("forward" in vars(layer) for layer in model.modules()) != nf4
    for ours, plain in zip(found, expected, strict=True):
        assert (ours - plain).norm() <= tolerance * plain.norm()
