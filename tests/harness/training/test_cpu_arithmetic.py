"""The quicker arithmetic gives the gradients of the plain code, but for its rounding."""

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

ROW = pack([Example([5, 6, 7, *range(n, 2 * n)], [*range(9, n)]) for n in (20, 31)])


def computed(chat, precision, nf4, *, in_place):
    torch.manual_seed(13)
    config = LoraConfig(target_modules="all-linear", lora_alpha=24, init_lora_weights=False)
    model = get_peft_model(load_base(chat.files, precision, nf4=nf4), config)
    model.set_attn_implementation(PACKED_ATTENTION)
    if in_place:
        cpu_arithmetic.add_updates_in_place(model)
        assert any("forward" in vars(layer) for layer in model.modules()) != nf4
    with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bfloat16"):
        return _loss_and_gradient(model, plain_loss, ROW)[1]


@pytest.mark.skipif(gpu_count() > 0, reason="it is for a CPU")
@pytest.mark.parametrize("nf4", [False, True], ids=["lora", "qlora"])
@pytest.mark.parametrize("precision", ["bfloat16", "float32"])
def test_on_a_packed_row(chat, monkeypatch, nf4, precision):
    attended, attend = [], cpu_arithmetic.attend
    monkeypatch.setattr(cpu_arithmetic, "attend", lambda *a: attended.append(None) or attend(*a))
    ours = computed(chat, precision, nf4, in_place=True)
    assert bool(attended) == (precision == "bfloat16")
    monkeypatch.setattr(cpu_arithmetic, "MOST_KEYS", 0)
    plain, exact = (computed(chat, p, nf4, in_place=False) for p in (precision, "float32"))
    our_error, plain_error = (float((g - exact).norm() / exact.norm()) for g in (ours, plain))
    assert our_error <= 1.5 * plain_error + 1e-4 < 0.5
