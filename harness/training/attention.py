"""Attention over a packed row, in which each example sees the common prefix and itself."""

from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention.varlen import varlen_attn
from transformers import AttentionInterface

from . import cpu_arithmetic

PACKED_ATTENTION = "spanref_packed"
FLASH_ATTENTION = "spanref_varlen"


def _by_segment(
    module: torch.nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    dropout: float = 0.0,
    scaling: float | None = None,
    segments: list[int] | None = None,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    groups = query.shape[1] // key.shape[1]
    key, value = key.repeat_interleave(groups, 1), value.repeat_interleave(groups, 1)
    queries, keys, values = (t.split(segments or [t.shape[2]], 2) for t in (query, key, value))
    outputs, shared = [], keys[0].shape[2]
    for number, (q, k, v) in enumerate(zip(queries, keys, values, strict=True)):
        if not q.shape[2]:  # No prefix is shared, and a GPU's kernels take no empty input.
            continue
        if number and shared:
            k, v = torch.cat([keys[0], k], 2), torch.cat([values[0], v], 2)
        outputs.append(_attend(q, k, v, dropout, scaling or q.shape[3] ** -0.5, sliding_window))
    return torch.cat(outputs, 2).transpose(1, 2).contiguous(), None


def _attend(
    query: Tensor, key: Tensor, value: Tensor, dropout: float, scale: float, window: int | None
) -> Tensor:
    """The queries are those of the last keys. Each sees `window` keys at most, with its own."""
    queries, keys = query.shape[2], key.shape[2]
    seen = min(window or keys, keys)
    if cpu_arithmetic.attends_faster(value) and not dropout and seen == keys:
        return cpu_arithmetic.attend(query, key, value, scale)
    mask, earlier = None, keys - queries
    if earlier or seen < keys:
        mask = query.new_ones(queries, keys, dtype=torch.bool)
        mask = mask.tril(earlier).triu(earlier - seen + 1)
    return functional.scaled_dot_product_attention(
        query, key, value, mask, dropout, is_causal=mask is None, scale=scale
    )


def _in_one_call(
    module: torch.nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    scaling: float | None = None,
    segments: list[int] | None = None,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """The FlashAttention kernel that comes with torch. It needs a GPU and has no dropout.

    Its causal mask ends at the last key, so keys put in front of an example's own are all seen.
    """
    shared, *rests = segments or [0, query.shape[2]]

    def each_after_the_prefix(states: Tensor) -> Tensor:
        prefix, *own = states[0].transpose(0, 1).split([shared, *rests])
        return torch.cat([prefix, *(part for rest in own for part in (prefix, rest))])

    first = [shared] if shared else []
    query_lengths, key_lengths = first + rests, first + [shared + rest for rest in rests]
    query_starts, key_starts = (
        torch.tensor([0, *accumulate(lengths)], dtype=torch.int32).to(
            query.device, non_blocking=True
        )
        for lengths in (query_lengths, key_lengths)
    )
    # Autocast does not reach this kernel, and a layer before it may have answered in float32.
    dtype = torch.get_autocast_dtype(query.device.type)
    output: Any = varlen_attn(
        query[0].transpose(0, 1).to(dtype).contiguous(),
        each_after_the_prefix(key).to(dtype),
        each_after_the_prefix(value).to(dtype),
        query_starts,
        key_starts,
        max(query_lengths),
        max(key_lengths),
        scale=scaling,
        window_size=(sliding_window - 1 if sliding_window else -1, 0),
        enable_gqa=True,
    )
    return output[None], None


AttentionInterface.register(PACKED_ATTENTION, _by_segment)
AttentionInterface.register(FLASH_ATTENTION, _in_one_call)
