"""Formats and grounders from a user's own Python file."""

import sys
import traceback
from pathlib import Path
from types import ModuleType

from ..corpora import SpanrefError
from ..corpora.files import read_text
from ..grounders.registry import GROUNDERS, Registry
from .registry import FORMATS

_ADDED: dict[Path, list[tuple[Registry, str]]] = {}


def load_plugin(path: str | Path) -> None:
    """Runs the file. Loading it again replaces what it registered, so an edit takes effect."""
    path = Path(path).resolve()
    source = read_text(path)
    for registry, name in _ADDED.pop(path, ()):
        registry.remove(name)
    before = _registered()
    module = ModuleType(f"spanref_plugin_{path.stem}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    try:
        exec(compile(source, path, "exec"), module.__dict__)
    except Exception as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise SpanrefError(f"{place}: {type(error).__name__}: {error}") from error
    finally:
        _ADDED[path] = [entry for entry in _registered() if entry not in before]
    if not _ADDED[path]:
        raise SpanrefError(f"{path}: it has no @register_format or @register_grounder")


def loaded_plugins() -> list[Path]:
    return [path for path, added in _ADDED.items() if added and path.is_file()]


def _registered() -> list[tuple[Registry, str]]:
    return [(registry, name) for registry in (FORMATS, GROUNDERS) for name in registry.names()]
