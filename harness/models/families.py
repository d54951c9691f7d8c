"""What spanref can do with a model, from its configuration alone."""

from typing import Any

from ...corpora import SpanrefError
from ..libraries import with_torch

# A type is listed once tests/harness/models/test_families.py holds it to plain transformers.
TESTED_TYPES = ("gemma3_text", "llama", "mistral", "phi", "phi3", "qwen2", "qwen3", "smollm3")


def shares_prefixes(config: Any) -> bool:
    """Whether spanref's attention may replace the model's own, for packing, prefixes and drafts."""
    return config.model_type in TESTED_TYPES


def check_family(config: Any, source: str) -> None:
    """Refuses a model that is no causal language model, from its outermost configuration."""
    causal = with_torch("transformers").MODEL_FOR_CAUSAL_LM_MAPPING
    if type(config) not in causal or config.is_encoder_decoder:
        inner = config.get_text_config()
        remedy = "Choose a decoder-only model."
        if inner is not config and type(inner) in causal:
            remedy = f"Save the {inner.model_type} model inside it to a folder, and give that."
        raise SpanrefError(
            f"model {source}: transformers does not load a {config.model_type} model as a causal "
            f"language model. {remedy} A `server` can also answer for it."
        )


def short_rope_context(config: Any) -> int | None:
    """The positions that a LongRoPE model's short table covers. None for any other model.

    Beyond them, transformers changes to the long table for a whole batch, and vLLM for all its
    requests. An output would then depend on the other prompts, and on the engine.
    """
    rope = getattr(config, "rope_parameters", None) or {}
    return rope["original_max_position_embeddings"] if rope.get("rope_type") == "longrope" else None
