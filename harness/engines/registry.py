"""Engines by name."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import TypeVar

from ...corpora.registry import Registry
from .base import Engine

E = TypeVar("E", bound=type[Engine])

ENGINES: Registry[type[Engine]] = Registry("engine", __name__.rpartition(".")[0], "_engine")


def register_engine(name: str) -> Callable[[E], E]:
    """Register a class of engine, for `generation.engine`."""
    return ENGINES.decorator(name)


def choose_engine(name: str) -> str:
    if name != "auto":
        return name
    return "vllm" if find_spec("vllm") else "transformers"
