"""Look-up by name, for all that can be a plug-in.

A module registers what it defines when it is run: by being in the registry's package, by an entry
point, as a plug-in file, or by a script's own import.
"""

import hashlib
import importlib
import inspect
import pkgutil
import re
from collections import ChainMap
from collections.abc import Callable
from functools import cache, cached_property
from importlib.metadata import entry_points
from pathlib import Path
from types import CodeType
from typing import Any, Generic, NamedTuple, TypeVar

from .errors import SpanrefError, log, unknown

T = TypeVar("T")


REGISTRIES: list["Registry[Any]"] = []


class _Origin(NamedTuple):
    """The module that registered a name. `code` is a new object each time that the file is run."""

    file: Path
    code: CodeType
    source_digest: str | None


class Registry(Generic[T]):
    """The things of one kind, by name. A plug-in may take the place of a built-in.

    With a `suffix`, the package's file NAME+suffix holds NAME, and is imported only for it.
    """

    def __init__(self, kind: str, package: str, suffix: str = "") -> None:
        self.kind, self._package, self._suffix = kind, package, suffix
        self._built_in: dict[str, tuple[T, _Origin]] = {}
        self._plugged: dict[str, tuple[T, _Origin]] = {}
        self._entries = ChainMap(self._plugged, self._built_in)
        self._discovered = False
        REGISTRIES.append(self)

    def add(self, name: str, entry: T) -> None:
        """A file that is run again, under whatever module name, replaces its own entries."""
        origin = _running_module()
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise SpanrefError(f"a {self.kind}'s name takes letters, digits and hyphens: {name!r}")
        entries = self._built_in if origin.file.parent in self._folders else self._plugged
        if name in entries:
            _, earlier = entries[name]
            if earlier.file != origin.file or earlier.code is origin.code:
                raise SpanrefError(f"the {self.kind} {name!r} is already registered")
        entries[name] = entry, origin

    def decorator(self, name: str) -> Callable[[Any], Any]:
        """Adds what it decorates under `name`, and leaves it unchanged."""

        def register(entry: T) -> T:
            self.add(name, entry)
            return entry

        return register

    def get(self, name: str) -> T:
        self._import_built_in(name)
        _import_installed_plugins()
        if name not in self._entries:
            raise SpanrefError(unknown(self.kind, name, self.names()))
        return self._entries[name][0]

    def names(self) -> list[str]:
        self._import_built_in(None)
        _import_installed_plugins()
        return sorted({*self._entries, *(self._modules if self._suffix else ())})

    def plugin_digest(self, name: str) -> str | None:
        """The digest of the file that defines `name`, or None if it is built in."""
        self.get(name)
        return self._plugged[name][1].source_digest if name in self._plugged else None

    def plugged_names(self) -> list[str]:
        return [*self._plugged]

    def names_from(self, file: Path) -> list[str]:
        return [name for name, (_, origin) in self._plugged.items() if origin.file == file]

    def remove(self, name: str) -> None:
        del self._plugged[name]

    @cached_property
    def _folders(self) -> list[Path]:
        return [Path(path).resolve() for path in importlib.import_module(self._package).__path__]

    @cached_property
    def _modules(self) -> dict[str, str]:
        found = (module.name for module in pkgutil.iter_modules(map(str, self._folders)))
        return {
            module.removesuffix(self._suffix).replace("_", "-"): module
            for module in found
            if module.endswith(self._suffix)
        }

    def _import_built_in(self, name: str | None) -> None:
        if not (self._suffix or self._discovered):
            self._discovered = True
            for module in self._modules.values():
                importlib.import_module(f"{self._package}.{module}")
        elif self._suffix and name in self._modules:
            importlib.import_module(f"{self._package}.{self._modules[name]}")


def _running_module() -> _Origin:
    frame = inspect.currentframe()
    assert frame
    while frame.f_code.co_name != "<module>" and frame.f_back:
        frame = frame.f_back
    file = Path(frame.f_code.co_filename).resolve()
    source_digest = hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else None
    return _Origin(file, frame.f_code, source_digest)


@cache
def _installed_plugins() -> list[Any]:
    return list(entry_points(group="spanref.plugins"))


def _import_installed_plugins() -> None:
    # Each leaves the list before it is imported, because its own code may look a name up.
    waiting = _installed_plugins()
    while waiting:
        plugin = waiting.pop(0)
        try:
            importlib.import_module(plugin.module)
        except Exception as error:
            # One broken package must not take every command with it.
            log.warning(f"the installed plug-in {plugin.name!r} failed to load: {error!r}")
