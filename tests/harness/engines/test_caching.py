"""Decoding through the engine's cache gives the logits of reading each sequence whole."""

import pytest
from support.needs import needs_model

needs_model()
import torch
from spanref.harness.engines.caching import PREFIXED_ATTENTION, _attend_by_key_head, roomy_cache
from spanref.harness.engines.decoding import CACHE, Decoder, Row
from spanref.harness.models.weights import lay_out_for_decoding
from torch.nn.functional import scaled_dot_product_attention
from transformers import AutoConfig, AutoModelForCausalLM

SHAPE = {"vocab_size": 50, "hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2}
SHAPE |= {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 8}
SHAPE |= {"sliding_window": None, "tie_word_embeddings": True, "initializer_range": 0.2}
STOP = 0


@pytest.mark.parametrize("family", ["llama", "qwen2", "qwen3", "mistral"])
@pytest.mark.parametrize(
    ("shared", "longest", "drafts"), [(0, 9, 0), (0, 9, 4), (7, 9, 0), (7, 40, 4)]
)
@torch.inference_mode()
def test_every_choice_is_made_from_the_plain_logits(family, shared, longest, drafts):
    torch.manual_seed(13)
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(family, **SHAPE)).eval()
    opening = torch.randint(1, 6, (shared,)).tolist()
    rows = [Row(opening + torch.randint(1, 6, (n,)).tolist()) for n in (1, longest, 4)]
    # Few distinct tokens make some drafts right. The last answer outgrows the cache's first room.
    answers = {
        id(row): [*torch.randint(1, 4, (n,)).tolist(), STOP]
        for row, n in zip(rows, (20, 3, 80), strict=True)
    }
    expected = {
        id(row): model(torch.tensor([row.prompt + answers[id(row)]])).logits[0] for row in rows
    }

    def choose(logits, choosing):
        for found, row in zip(logits, choosing, strict=True):
            place = len(row.prompt) + len(row.written) - 1
            torch.testing.assert_close(found, expected[id(row)][place], atol=1e-4, rtol=0)
        return torch.tensor([answers[id(row)][len(row.written)] for row in choosing])

    model.set_attn_implementation(PREFIXED_ATTENTION)
    lay_out_for_decoding(model)
    prefix = model(torch.tensor([opening]), use_cache=True)[CACHE] if shared else None
    Decoder(model, choose, [STOP], 99, drafts).decode(roomy_cache(), prefix, rows, lambda _: None)
    assert [row.written for row in rows] == list(answers.values())


@pytest.mark.parametrize("queries", [1, 4])
def test_heads_that_share_keys_attend_as_they_would_apart(queries):
    torch.manual_seed(13)
    query, key, value = torch.randn(2, 6, queries, 8), *torch.randn(2, 2, 2, 9, 8)
    mask = (torch.rand(2, 1, queries, 9) < 0.6).index_fill(3, torch.tensor([0]), True)
    apart = scaled_dot_product_attention(query, key, value, mask, scale=0.3, enable_gqa=True)
    together = _attend_by_key_head(query, key, value, mask, 0.3)
    torch.testing.assert_close(together, apart.transpose(1, 2))
