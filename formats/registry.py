"""Formats by name, and the grounders that fit each."""

from typing import TypeVar

from ..corpora import SpanrefError
from ..grounders import Grounder, get_grounder
from ..grounders.registry import GROUNDERS, Registry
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


def grounder_for(fmt: Format, name: str | None = None) -> Grounder:
    """The named grounder, or the format's own. One that does not fit is refused."""
    grounder = get_grounder(name or fmt.grounder)
    if lacking := sorted(grounder.needs - fmt.supplies):
        raise SpanrefError(
            f"the grounder {grounder.name!r} does not fit the format {fmt.name!r}, whose output "
            f"has no {' or '.join(lacking)}. These fit: {', '.join(fitting_grounders(fmt))}"
        )
    return grounder
