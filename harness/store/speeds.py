"""speeds/: how fast `doctor` found a device to be at each kind of job."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from .keys import key_of
from .store import Store
from .versions import read_stored, write_stored


class Speed(BaseModel):
    """The seconds of one kind of job on some `hardware`.

    `a_token` has them for each of a job's counts of tokens, and `start` for loading its model.
    """

    kind: str
    hardware: str
    a_token: dict[str, float]
    start: float = 0

    def seconds(self, tokens: Mapping[str, float]) -> float:
        return sum(tokens[name] * each for name, each in self.a_token.items())


def kind_of(inputs: Mapping[str, Any]) -> str:
    """Jobs of one kind take about the same time for a token."""
    method = inputs.get("training", {}).get("method")
    return key_of(
        [method, *map(inputs.get, ("model_revision", "precision", "engine", "concurrency"))]
    )


def keep_speed(store: Store, speed: Speed) -> None:
    (folder := store.root / "speeds").mkdir(parents=True, exist_ok=True)
    write_stored(folder / f"{key_of([speed.kind, speed.hardware])}.json", speed)


def kept_speeds(store: Store) -> Iterator[Speed]:
    return (read_stored(path, Speed) for path in sorted(store.root.glob("speeds/*.json")))
