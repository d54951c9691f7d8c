"""How long the missing jobs will take, at the speed of like jobs in the store."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from ..store.store import Store

Inputs = Mapping[str, Any]


def time_left(jobs: Iterable[tuple[Inputs, float]], store: Store) -> tuple[float, int]:
    """Takes each job's inputs and tokens. Gives the seconds, and how many jobs they cover."""
    seconds: dict[object, float] = defaultdict(float)
    tokens: dict[object, float] = defaultdict(float)
    for record in (*store.records("adapters"), *store.records("runs")):
        if "template" in (inputs := record["inputs"]):  # Otherwise no language model ran here.
            seconds[_likeness(inputs)] += record["seconds"]
            tokens[_likeness(inputs)] += _tokens_of(record)
    sized = [(_likeness(inputs), size) for inputs, size in jobs]
    known = [size * seconds[like] / tokens[like] for like, size in sized if tokens[like]]
    return sum(known), len(known)


def _likeness(inputs: Inputs) -> object:
    means = inputs["training"]["method"] if "training" in inputs else inputs["engine"]
    return inputs["model_revision"], inputs["precision"], means


def _tokens_of(record: Mapping[str, Any]) -> float:
    if training := record["inputs"].get("training"):
        return (record["prompt_tokens"] + record["target_tokens"]) * training["epochs"]
    return record["output_tokens"]
