"""The names that a study may choose from, which the layers above hand down."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from pydantic import AfterValidator, ValidationInfo

from ...corpora.errors import unknown
from ...corpora.registry import Registry
from .stored import is_stored


@dataclass(frozen=True)
class ReportNames:
    """What a report can show."""

    measures: Collection[str]
    tables: Collection[str]
    publications: Collection[str]


@dataclass(frozen=True)
class Catalogue(ReportNames):
    """All the names. It is the context in which a study is validated."""

    engines: Registry[Any]
    taggers: Registry[Any]
    example_choosers: Registry[Any]


@dataclass(frozen=True)
class InCatalogue:
    """A check that a name is in one `field` of the catalogue, or is one of `also`."""

    kind: str
    field: str
    also: tuple[str, ...]

    def known(self, catalogue: object) -> list[str]:
        names = getattr(catalogue, self.field)
        return [*self.also, *(names.names() if isinstance(names, Registry) else names)]

    def __call__(self, name: str, info: ValidationInfo) -> str:
        if not is_stored() and name not in (known := self.known(info.context)):
            raise ValueError(unknown(self.kind, name, known))
        return name


def in_catalogue(kind: str, field: str, *also: str) -> AfterValidator:
    return AfterValidator(InCatalogue(kind, field, also))
