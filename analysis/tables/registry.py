"""The standard tables by name. A file in standard/ or sweeps/ adds one with `standard_table`."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from ...experiments.design.conditions import TableSpec
from ..data.evidence import Evidence
from .table import Table

Builder = Callable[[Evidence, TableSpec], Table]
B = TypeVar("B", bound=Callable[..., Table])

# Each one's title and builder.
REGISTERED: dict[str, tuple[str, Builder]] = {}
# Built only for a study that declares a table `like` one of them.
ON_REQUEST: set[str] = set()


def standard_table(
    name: str, title: str, *, on_request: bool = False, **arguments: Any
) -> Callable[[B], B]:
    """Registers a function that builds the table. It is also given the `arguments`."""

    def register(build: B) -> B:
        REGISTERED[name] = title, partial(build, **arguments)
        if on_request:
            ON_REQUEST.add(name)
        return build

    return register
