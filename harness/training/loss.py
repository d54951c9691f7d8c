"""The cross-entropy of a packed row, summed over the tokens that have a loss."""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

from .packing import NO_LOSS, PackedRow

Loss = Callable[[Any, PackedRow], torch.Tensor]


def plain_loss(model: Any, row: PackedRow) -> torch.Tensor:
    """Logits are computed only where there is a loss."""
    following = torch.tensor(row.labels[1:])
    places = (following != NO_LOSS).nonzero().squeeze(1)
    expected, places = following[places].to(model.device), places.to(model.device)
    logits = model(**_inputs(model, row), logits_to_keep=places).logits[0]
    if len(logits) != len(places):  # A few architectures ignore logits_to_keep.
        logits = logits[places]
    return functional.cross_entropy(logits.float(), expected, reduction="sum")


def chunked_loss(model: Any, row: PackedRow) -> torch.Tensor:
    """It never holds all the logits. SFTTrainer gives a model the head that this needs."""
    labels = torch.tensor([row.labels], device=model.device)
    return -model(**_inputs(model, row), labels=labels, fused_lm_head=True).log_probs.sum()


def _inputs(model: Any, row: PackedRow) -> dict[str, Any]:
    inputs = {
        "input_ids": torch.tensor([row.ids], device=model.device),
        "position_ids": torch.tensor([row.positions], device=model.device),
        "use_cache": False,
    }
    return inputs | {"segments": row.segments} if row.segments else inputs
