"""Engines by name. Importing this package loads none of them."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from ...corpora import SpanrefError
from .base import Engine

if TYPE_CHECKING:
    from ...experiments.schema import Decoding
    from ..models.chat import Chat

ENGINE_NAMES = ("auto", "transformers", "vllm")


def choose_engine(name: str) -> str:
    has_vllm = find_spec("vllm") is not None
    if name == "vllm" and not has_vllm:
        raise SpanrefError("generation.engine is vllm, but it is not installed: add the vllm extra")
    return name if name != "auto" else "vllm" if has_vllm else "transformers"


def start_engine(
    name: str, chat: "Chat", settings: "Decoding", longest: int, rank: int | None
) -> Engine:
    """`longest` is the most tokens of a prompt with its limit; `rank` is None without adapters."""
    if name == "vllm":
        from .vllm_engine import VllmEngine

        return VllmEngine(chat, settings.concurrency, longest, rank, settings.draft_tokens)
    from .transformers_engine import TransformersEngine

    return TransformersEngine(chat, settings.concurrency, settings.draft_tokens)
