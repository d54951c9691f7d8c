"""Look-up by name. A module of the package registers itself by being there."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable
from typing import Generic, TypeVar

from ..corpora.errors import SpanrefError, unknown
from .base import Evidence, Grounder, Rule

T = TypeVar("T")


class Registry(Generic[T]):
    def __init__(self, kind: str, package: str) -> None:
        self._kind = kind
        self._package = package
        self._entries: dict[str, T] = {}
        self._discovered = False

    def add(self, name: str, entry: T) -> None:
        self._discover()
        if name in self._entries:
            raise SpanrefError(f"a {self._kind} named {name!r} is already registered")
        self._entries[name] = entry

    def get(self, name: str) -> T:
        if name not in self.names():
            raise SpanrefError(unknown(self._kind, name, self.names()))
        return self._entries[name]

    def names(self) -> list[str]:
        self._discover()
        return sorted(self._entries)

    def _discover(self) -> None:
        if not self._discovered:
            self._discovered = True
            for module in pkgutil.iter_modules(importlib.import_module(self._package).__path__):
                importlib.import_module(f"{self._package}.{module.name}")


GROUNDERS: Registry[Grounder] = Registry("grounder", __name__.rpartition(".")[0])


def register_grounder(name: str, *needs: Evidence) -> Callable[[Rule], Rule]:
    """Register a rule that `needs` this evidence. Its docstring's first line describes it."""

    def register(rule: Rule) -> Rule:
        description = (inspect.getdoc(rule) or "").partition("\n")[0]
        GROUNDERS.add(name, Grounder(name, frozenset(needs), description, rule))
        return rule

    return register


def get_grounder(name: str) -> Grounder:
    return GROUNDERS.get(name)
