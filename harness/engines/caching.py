"""Keys and values for decoding, which are neither copied at each step nor repeated for each row.

Only a model of a tested family may use them.
"""

from typing import Any

import torch
from torch.nn import functional
from transformers import AttentionInterface, Cache, DynamicLayer
from transformers.integrations.sdpa_attention import sdpa_attention_forward

PREFIXED_ATTENTION = "spanref_prefixed"
_SPARE_TOKENS = 64
# Beyond this, the scores themselves would take more memory than a copy of the prefix.
_FEW_QUERIES = 32


class _RoomyLayer(DynamicLayer):
    """One layer's cache, with room to grow.

    Its keys and values are the start of longer tensors, so a step only writes its own.
    """

    _room: tuple[torch.Tensor, ...] = ()

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        start = self.get_seq_length()
        end = start + key_states.shape[2]
        if self._room and end <= self._room[0].shape[2]:
            self._room[0][:, :, start:end] = key_states
            self._room[1][:, :, start:end] = value_states
        else:
            joined = super().update(key_states, value_states)
            self._room = tuple(
                functional.pad(tensor, (0, 0, 0, _SPARE_TOKENS)) for tensor in joined
            )
        self.keys, self.values = keys, values = [tensor[:, :, :end] for tensor in self._room]
        return keys, values

    def reorder_cache(self, beam_idx: Any) -> None:
        end = self.get_seq_length()
        self._room = tuple(tensor.index_select(0, beam_idx) for tensor in self._room)
        self.keys, self.values = (tensor[:, :, :end] for tensor in self._room)


def roomy_cache() -> Cache:
    return Cache(layer_class_to_replicate=_RoomyLayer)


class Sight:
    """What the tokens of one pass attend to: a prefix that all rows share, and then their own.

    `prefix` is a cache of one row. `shown` is false for padding and for rejected drafts, which take
    no position. Its last `queries` columns are the tokens of this pass.
    """

    def __init__(self, prefix: Any, shown: torch.Tensor, queries: int) -> None:
        self.prefix, self._queries = prefix, queries
        shared = 0 if prefix is None else prefix.get_seq_length()
        self._shown = functional.pad(shown, (shared, 0), value=True)
        self._key_positions = (self._shown.cumsum(1) - 1).clamp(min=0)
        self.positions = self._key_positions[:, -queries:]
        self._masks: dict[int | None, torch.Tensor] = {}

    def mask(self, window: int | None) -> torch.Tensor:
        """By row, head, query and key. A query sees `window` positions at most, with its own."""
        if window not in self._masks:
            keys = torch.arange(self._shown.shape[1], device=self._shown.device)
            queries = keys[-self._queries :, None]
            seen = self._shown[:, None] & (keys < queries)
            if window:
                seen &= self.positions[:, :, None] - self._key_positions[:, None] < window
            self._masks[window] = (seen | (keys == queries))[:, None]
        return self._masks[window]


def _prefixed_attention(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: None,
    *,
    scaling: float,
    sight: Sight,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    mask, are_few = sight.mask(sliding_window), query.shape[2] <= _FEW_QUERIES
    if sight.prefix is not None:
        layer = sight.prefix.layers[module.layer_idx]
        # The fused kernel keeps scores in float32, which separate products in bfloat16 would not.
        if are_few and query.dtype == torch.float32:
            return _attend_apart(query * scaling, key, value, mask, layer), None
        key = torch.cat([layer.keys.expand(len(key), -1, -1, -1), key], 2)
        value = torch.cat([layer.values.expand(len(value), -1, -1, -1), value], 2)
    if are_few and query.is_cpu:
        return _attend_by_key_head(query, key, value, mask, scaling), None
    return sdpa_attention_forward(module, query, key, value, mask, scaling=scaling)


def _attend_by_key_head(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: torch.Tensor, scale: float
) -> torch.Tensor:
    """The heads that share keys are one head with more queries, so the keys are read once.

    In 16 bits, a CPU's kernel also takes many times as long for a lone query.
    """
    together = query.unflatten(1, (key.shape[1], -1)).flatten(2, 3)
    mask = mask.repeat(1, 1, query.shape[1] // key.shape[1], 1)
    output = functional.scaled_dot_product_attention(together, key, value, mask, scale=scale)
    return output.reshape(query.shape).transpose(1, 2).contiguous()


def _attend_apart(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: torch.Tensor, prefix: Any
) -> torch.Tensor:
    """The axes are row, key head, query head of its group, query, key and dimension."""
    query = query.unflatten(1, (key.shape[1], -1))
    to_prefix = torch.einsum("rhgqd,hkd->rhgqk", query, prefix.keys[0])
    to_own = torch.einsum("rhgqd,rhkd->rhgqk", query, key)
    weights = torch.cat([to_prefix, to_own], -1).where(mask[:, None], -torch.inf).softmax(-1)
    on_prefix, on_own = weights.split([to_prefix.shape[-1], to_own.shape[-1]], -1)
    output = torch.einsum("rhgqk,hkd->rqhgd", on_prefix, prefix.values[0])
    return (output + torch.einsum("rhgqk,rhkd->rqhgd", on_own, value)).flatten(2, 3)


AttentionInterface.register(PREFIXED_ATTENTION, _prefixed_attention)
