"""Formats by name, and the grounders that fit each."""

from typing import TypeVar

from ..corpora.registry import Registry
from ..grounders import get_grounder
from ..grounders.registry import GROUNDERS
from .base import Format
from .parameters import split_name, variant_of

F = TypeVar("F", bound=Format)

FORMATS: Registry[Format] = Registry("format", __name__.rpartition(".")[0])


def register_format(cls: type[F]) -> type[F]:
    FORMATS.add(cls.name, cls())
    return cls


def get_format(name: str) -> Format:
    """Parameters may follow the name, as in `anchored{words: 2}`."""
    if "{" not in name:
        return FORMATS.get(name)
    name, parameters = split_name(name)
    return variant_of(FORMATS.get(name), parameters)


def fitting_grounders(fmt: Format) -> list[str]:
    return [name for name in GROUNDERS.names() if get_grounder(name).needs <= fmt.supplies]
