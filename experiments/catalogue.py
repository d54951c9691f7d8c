"""The names that a study may choose from, which the harness hands down."""

from typing import Any, NamedTuple

from pydantic import AfterValidator, ValidationInfo

from ..corpora.errors import unknown
from ..corpora.registry import Registry


class Catalogue(NamedTuple):
    engines: Registry[Any]
    taggers: Registry[Any]
    example_choosers: Registry[Any]


def in_catalogue(field: str, *also: str) -> AfterValidator:
    """Checks a name against one registry of the catalogue that is the validation's context."""

    def check(name: str, info: ValidationInfo) -> str:
        registry = getattr(info.context, field)
        if name not in (known := [*also, *registry.names()]):
            raise ValueError(unknown(registry.kind, name, known))
        return name

    return AfterValidator(check)
