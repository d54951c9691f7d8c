"""Quicker arithmetic on a CPU, where only matrix products have fast kernels."""

from functools import lru_cache, partial
from typing import Any

import torch
from peft.tuners.lora import Linear
from torch import Tensor

# Attention's scores are kept for the backward pass, and their number is the square of this.
MOST_KEYS = 1024


def attends_faster(values: Tensor) -> bool:
    """In float32, torch's own attention is as fast."""
    return values.is_cpu and values.dtype == torch.bfloat16 and values.shape[2] <= MOST_KEYS


def attend(query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
    """Causal attention of one row, whose queries are those of its last keys."""
    mask = _causal_mask()[MOST_KEYS - query.shape[2] :, MOST_KEYS - key.shape[2] :]
    scores = torch.baddbmm(mask, query[0], key[0].mT, alpha=scale)
    return (scores.softmax(-1) @ value[0])[None]


def add_updates_in_place(model: Any) -> None:
    """peft writes a LoRA layer's update out, scales it, and only then adds it to the output."""
    for layer in model.modules():
        if type(layer) is Linear and layer.weight.is_cpu and not layer.lora_variant:
            layer.forward = partial(_forward, layer)


def _forward(layer: Any, x: Tensor) -> Tensor:
    [name] = layer.active_adapters
    rows = x.flatten(0, -2)
    narrow = layer.lora_A[name](layer.lora_dropout[name](rows))
    widening = layer.lora_B[name].weight.to(narrow.dtype).T
    outputs = layer.base_layer(rows).addmm_(narrow, widening, alpha=layer.scaling[name])
    return outputs.unflatten(0, x.shape[:-1])


@lru_cache(maxsize=1)
def _causal_mask() -> Tensor:
    return torch.full((MOST_KEYS, MOST_KEYS), -torch.inf, dtype=torch.bfloat16).triu(1)
