"""Factors: the settings that a study sweeps or ablates. Each is an axis of that study alone."""

import re
from typing import Any, Literal

from pydantic import BaseModel

# A tuned factor's value in the runs that go on with whichever value won on development data.
SELECTED = "selected"
# An ablated factor's value where the study's own setting has no shorter name.
BASE = "base"
ABLATION_FAMILY = "ablation"
DEVELOPMENT = "development"
THRESHOLD = "min_confidence"

# A factor is named by its key. In results, `precision` is a score and `dtype` the setting.
_RENAMED = {"precision": "dtype"}
_UNDOTTED = ("training", "generation", THRESHOLD, *_RENAMED.values())
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?")


class Factor(BaseModel, frozen=True):
    """A setting that a study sweeps or ablates.

    `own` is the value that equals the study's own settings. An ablated factor always has it. A
    tuned one has the next valid numbers `below` and `above` its values, where those can be told.
    """

    study: str
    name: str
    kind: Literal["sweep", "ablate"]
    values: tuple[str, ...]
    own: str | None = None
    tuned: bool = False
    below: str | None = None
    above: str | None = None


def factor_name(key: str) -> str:
    return _RENAMED.get(key, key)


def is_factor(axis: str) -> bool:
    return "." in axis or axis in _UNDOTTED


def factor_value(written: Any) -> str:
    """One spelling for 1e-4 and 0.0001. It has no comma, which would part it in `--only`."""
    if isinstance(written, dict):
        return "+".join(f"{key}={factor_value(item)}" for key, item in written.items())
    if isinstance(written, list | tuple):
        return "+".join(map(factor_value, written)) or "none"
    text = str(written)
    if text.lower() in ("none", "null", "true", "false"):
        # pandas would read `null` as a gap.
        return text.lower().replace("null", "none")
    number = as_number(text)
    return text if number is None else f"{number:.15g}"


def as_number(value: str) -> float | None:
    return float(value) if _NUMBER.fullmatch(value) else None


def short_name(factor: str) -> str:
    return factor.rpartition(".")[2].replace("_", " ")


def of_training(factors: dict[str, str]) -> dict[str, str]:
    """Those that can tell one adapter from another."""
    return {
        name: value
        for name, value in factors.items()
        if not name.startswith(("generation", THRESHOLD))
    }


def as_settings(factors: dict[str, str]) -> str:
    return " ".join(f"{name}={value}" for name, value in factors.items())
