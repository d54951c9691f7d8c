"""The attention of decoding. tests/harness/models/test_families.py holds it to whole models."""

import pytest
from support.needs import needs_model

needs_model()
import torch
from spanref.harness.engines.caching import _attend_by_key_head
from torch.nn.functional import scaled_dot_product_attention


@pytest.mark.parametrize("queries", [1, 4])
def test_heads_that_share_keys_attend_as_they_would_apart(queries):
    torch.manual_seed(13)
    query, key, value = torch.randn(2, 6, queries, 8), *torch.randn(2, 2, 2, 9, 8)
    mask = (torch.rand(2, 1, queries, 9) < 0.6).index_fill(3, torch.tensor([0]), True)
    apart = scaled_dot_product_attention(query, key, value, mask, scale=0.3, enable_gqa=True)
    together = _attend_by_key_head(query, key, value, mask, 0.3)
    torch.testing.assert_close(together, apart.transpose(1, 2))
