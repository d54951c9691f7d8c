"""Formats by name, and the grounders that fit each."""

from typing import TypeVar

from ..corpora.registry import Registry
from ..grounders import get_grounder
from ..grounders.registry import GROUNDERS
from .base import Format

F = TypeVar("F", bound=Format)

FORMATS: Registry[Format] = Registry("format", __name__.rpartition(".")[0])


def register_format(cls: type[F]) -> type[F]:
    FORMATS.add(cls.name, cls())
    return cls


def get_format(name: str) -> Format:
    return FORMATS.get(name)


def fitting_grounders(fmt: Format) -> list[str]:
    return [name for name in GROUNDERS.names() if get_grounder(name).needs <= fmt.supplies]
