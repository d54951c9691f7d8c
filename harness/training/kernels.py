"""Choosing a GPU's fused kernels. Each must first give the plain code's loss and gradient."""

from typing import Any

import torch
from transformers.utils.import_utils import is_triton_available

from ...corpora.errors import log
from ..prompting.encoding import Example
from .attention import FLASH_ATTENTION, PACKED_ATTENTION
from .loss import Loss, chunked_loss, plain_loss
from .packing import PackedRow, pack

# Rounding to 16 bits moves a gradient by a few hundredths, and a wrong mask by about its own size.
_TOLERANCE = 0.2


def choose_kernels(model: Any, example: Example, *, packed: bool) -> tuple[Loss, list[str]]:
    """Sets the model's attention, and returns the loss and the names of the fused kernels."""
    if packed:
        model.set_attn_implementation(PACKED_ATTENTION)
    if not (offered := _offered(model, packed=packed)):
        return plain_loss, []
    ids = (example.prompt + example.target)[:64]
    pair = [Example(ids[:16], ids[16:] or ids), Example(ids[:8] + ids[:5], ids[::-1])]
    row = pack(pair if packed else pair[:1])
    model.eval()
    expected, chosen = _loss_and_gradient(model, plain_loss, row), []
    if "attention" in offered:
        model.set_attn_implementation(FLASH_ATTENTION)
        if _agrees("attention", model, plain_loss, row, expected):
            chosen.append("attention")
        else:
            model.set_attn_implementation(PACKED_ATTENTION)
    if "loss" in offered and _agrees("loss", model, chunked_loss, row, expected):
        chosen.append("loss")
    return chunked_loss if "loss" in chosen else plain_loss, chosen


def _offered(model: Any, *, packed: bool) -> list[str]:
    if model.device.type != "cuda":
        return []
    is_ampere_or_later = torch.cuda.get_device_capability(model.device) >= (8, 0)
    suits_flash = packed and model.dtype != torch.float32 and not model.config.attention_dropout
    offered = {"attention": is_ampere_or_later and suits_flash, "loss": is_triton_available()}
    return [name for name, is_offered in offered.items() if is_offered]


def _agrees(
    name: str, model: Any, loss: Loss, row: PackedRow, expected: list[torch.Tensor]
) -> bool:
    try:
        found = _loss_and_gradient(model, loss, row)
    except Exception as error:  # Triton has errors of its own, as when there is no C compiler.
        cause = f"{type(error).__name__}: {str(error).strip()[:200]}"
    else:
        pairs = zip(found, expected, strict=True)
        if all((ours - plain).norm() <= _TOLERANCE * plain.norm() for ours, plain in pairs):
            return True
        cause = "it disagrees with the plain code"
    log.warning(f"Training goes on more slowly, without the fused {name} kernel ({cause}).")
    return False


def _loss_and_gradient(model: Any, loss: Loss, row: PackedRow) -> list[torch.Tensor]:
    value = loss(model, row)
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    gradients = torch.autograd.grad(value, trained, materialize_grads=True)
    return [value.detach(), torch.cat([gradient.flatten() for gradient in gradients])]
