"""Engines by name. Importing this package loads none of them."""

from importlib.util import find_spec

from ...corpora import SpanrefError

ENGINE_NAMES = ("auto", "transformers", "vllm")


def choose_engine(name: str) -> str:
    has_vllm = find_spec("vllm") is not None
    if name == "vllm" and not has_vllm:
        raise SpanrefError("generation.engine is vllm, but it is not installed: add the vllm extra")
    return name if name != "auto" else "vllm" if has_vllm else "transformers"
