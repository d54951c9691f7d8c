"""Keys and values for decoding, which are neither copied at each step nor repeated for each row.

Only a model with plain attention may use them.
"""

from typing import Any

import torch
from torch.nn import functional
from transformers import AttentionInterface, AttentionMaskInterface, Cache, DynamicLayer
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

PREFIXED_ATTENTION = "spanref_prefixed"
_SPARE_TOKENS = 64
# Beyond this, the scores themselves would take more memory than a copy of the prefix.
_FEW_QUERIES = 32


class _RoomyLayer(DynamicLayer):
    """Its keys and values are the start of longer tensors, so a step only writes its own."""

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


def _prefixed_attention(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor,
    scaling: float,
    prefix: Any = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """Every row sees the whole of `prefix`, a cache of one row, before its own tokens."""
    if prefix is not None:
        layer = prefix.layers[module.layer_idx]
        # The fused kernel keeps scores in float32, which separate products in bfloat16 would not.
        if query.shape[2] <= _FEW_QUERIES and query.dtype == torch.float32:
            return _attend_apart(query * scaling, key, value, attention_mask, layer), None
        key = torch.cat([layer.keys.expand(len(key), -1, -1, -1), key], 2)
        value = torch.cat([layer.values.expand(len(value), -1, -1, -1), value], 2)
        attention_mask = functional.pad(attention_mask, (layer.keys.shape[2], 0), value=True)
    if query.shape[2] <= _FEW_QUERIES and query.is_cpu and query.dtype != torch.float32:
        return _attend_by_key_head(query, key, value, attention_mask, scaling), None
    return sdpa_attention_forward(module, query, key, value, attention_mask, scaling=scaling)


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
    to_own = torch.einsum("rhgqd,rhkd->rhgqk", query, key).where(mask[:, None], -torch.inf)
    weights = torch.cat([to_prefix, to_own], -1).softmax(-1)
    on_prefix, on_own = weights.split([to_prefix.shape[-1], to_own.shape[-1]], -1)
    output = torch.einsum("rhgqk,hkd->rqhgd", on_prefix, prefix.values[0])
    return (output + torch.einsum("rhgqk,rhkd->rqhgd", on_own, value)).flatten(2, 3)


def _explicit_mask(**options: Any) -> torch.Tensor | None:
    options["allow_is_causal_skip"] = False
    return sdpa_mask(**options)


AttentionInterface.register(PREFIXED_ATTENTION, _prefixed_attention)
AttentionMaskInterface.register(PREFIXED_ATTENTION, _explicit_mask)
