"""Look-up by name. A module registers itself by being in the package, or by an entry point."""

import importlib
import inspect
import logging
import pkgutil
import re
from collections.abc import Callable
from importlib.metadata import entry_points
from typing import Generic, TypeVar, get_args

from ..corpora.errors import SpanrefError, unknown
from .base import Evidence, Grounder, Rule

T = TypeVar("T")

log = logging.getLogger("spanref")


class Registry(Generic[T]):
    def __init__(self, kind: str, package: str) -> None:
        self._kind = kind
        self._package = package
        self._entries: dict[str, T] = {}
        self._discovered = False

    def add(self, name: str, entry: T) -> None:
        self._discover()
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise SpanrefError(f"a {self._kind}'s name takes letters, digits and hyphens: {name!r}")
        if name in self._entries:
            raise SpanrefError(f"a {self._kind} named {name!r} is already registered")
        self._entries[name] = entry

    def remove(self, name: str) -> None:
        del self._entries[name]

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
            for plugin in entry_points(group="spanref.plugins"):
                try:
                    importlib.import_module(plugin.module)
                except Exception as error:
                    # One broken package must not take every command with it.
                    log.warning(f"the installed plug-in {plugin.name!r} failed to load: {error!r}")


GROUNDERS: Registry[Grounder] = Registry("grounder", __name__.rpartition(".")[0])


def register_grounder(name: str, *needs: Evidence) -> Callable[[Rule], Rule]:
    """Register a rule that `needs` this evidence. Its docstring's first line describes it."""

    def register(rule: Rule) -> Rule:
        if strangers := [need for need in needs if need not in get_args(Evidence)]:
            raise SpanrefError(unknown("need", strangers[0], get_args(Evidence)))
        description = (inspect.getdoc(rule) or "").partition("\n")[0]
        GROUNDERS.add(name, Grounder(name, frozenset(needs), description, rule))
        return rule

    return register


def get_grounder(name: str) -> Grounder:
    return GROUNDERS.get(name)
