"""Engines by name."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import TypeVar

from ...corpora import SpanrefError
from ...corpora.registry import Registry
from ...experiments.settings.generation import Decoding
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


def check_abilities(
    name: str, settings: Decoding, *, dora: bool, lists: bool, confidence: bool
) -> None:
    """Refuses what the engine's class does not declare."""
    engine = ENGINES.get(name)
    if dora and not engine.serves_dora:
        fault = "does not serve DoRA adapters: unset `training.dora`, or set "
        fault += "`generation.engine: transformers`"
    elif lists and not engine.follows_lists:
        fault = "cannot keep a list to the constraint `forward`"
    elif confidence and not engine.gives_logprobs:
        fault = "gives no log-probabilities: unset `confidence`"
    elif settings.temperature and not engine.samples:
        fault = "does not sample: unset `generation.temperature`"
    elif settings.stop_loops and not engine.stops_loops:
        fault = "does not stop loops: unset `generation.stop_loops`"
    elif settings.gpus > 1 and not engine.uses_several_gpus:
        fault = "runs a model on one device: unset `generation.gpus`, or set "
        fault += "`generation.engine: vllm`"
    elif settings.memory_share and not engine.reserves_memory:
        fault = "takes memory as it needs it: unset `generation.memory_share`"
    else:
        return
    raise SpanrefError(f"the engine {name} {fault}")
