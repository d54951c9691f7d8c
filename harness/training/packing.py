"""Several training examples in one row: no padding, and their common prefix only once.

Every example of a setting opens with the same instruction. Each token still attends to just what
it would see if its example stood alone, so the loss and the gradients are those of a plain batch.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn import functional
from transformers import AttentionInterface

from ..prompting.encoding import Example, shared_prefix

PACKED_ATTENTION = "spanref_packed"
NO_LOSS = -100


def pack(examples: Sequence[Example]) -> dict[str, Any]:
    """`segments` has the lengths of the prefix and of each example's rest; a lone one has none."""
    shared = shared_prefix([example.prompt for example in examples]) if len(examples) > 1 else 0
    ids, labels = examples[0].prompt[:shared], [NO_LOSS] * shared
    positions, segments = list(range(shared)), [shared]
    for prompt, target in examples:
        ids += prompt[shared:] + target
        labels += [NO_LOSS] * (len(prompt) - shared) + target
        positions += range(shared, len(prompt) + len(target))
        segments.append(len(prompt) + len(target) - shared)
    row = {"input_ids": ids, "labels": labels, "position_ids": positions}
    batch: dict[str, Any] = {name: torch.tensor([values]) for name, values in row.items()}
    return batch | ({"segments": segments} if len(examples) > 1 else {})


def summed_loss(model: Any, batch: dict[str, Any]) -> torch.Tensor:
    """Cross-entropy of the targets. Logits are computed only where there is a loss."""
    inputs = dict(batch)
    following = inputs.pop("labels")[0, 1:]
    supervised = (following != NO_LOSS).nonzero().squeeze(1)
    logits = model(**inputs, logits_to_keep=supervised, use_cache=False).logits[0]
    if len(logits) != len(supervised):  # A few architectures ignore logits_to_keep.
        logits = logits[supervised]
    return functional.cross_entropy(logits.float(), following[supervised], reduction="sum")


def _packed_attention(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    dropout: float = 0.0,
    scaling: float | None = None,
    segments: list[int] | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    groups = query.shape[1] // key.shape[1]
    key, value = key.repeat_interleave(groups, 1), value.repeat_interleave(groups, 1)
    queries, keys, values = (t.split(segments or [t.shape[2]], 2) for t in (query, key, value))
    outputs = []
    for number, (q, k, v) in enumerate(zip(queries, keys, values, strict=True)):
        mask = None
        if number:
            k, v = torch.cat([keys[0], k], 2), torch.cat([values[0], v], 2)
            mask = q.new_ones(q.shape[2], k.shape[2], dtype=torch.bool).tril(keys[0].shape[2])
        outputs.append(
            functional.scaled_dot_product_attention(
                q, k, v, mask, dropout, is_causal=mask is None, scale=scaling
            )
        )
    return torch.cat(outputs, 2).transpose(1, 2).contiguous(), None


AttentionInterface.register(PACKED_ATTENTION, _packed_attention)
