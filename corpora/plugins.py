"""Running a user's own Python file, for what it registers."""

import sys
import traceback
from pathlib import Path
from types import ModuleType

from .errors import SpanrefError
from .files import read_text
from .registry import REGISTRIES

_LOADED: list[Path] = []


def load_plugin(path: str | Path) -> None:
    """Runs the file. Loading it again replaces what it registered, so an edit takes effect."""
    path = Path(path).resolve()
    source = read_text(path)
    for registry in REGISTRIES:
        for name in registry.names_from(path):
            registry.remove(name)
    before = _plugged()
    module = ModuleType(f"spanref_plugin_{path.stem}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    try:
        exec(compile(source, path, "exec"), module.__dict__)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise SpanrefError(f"{place}: {type(error).__name__}: {error}") from error
    if path in _LOADED:
        return
    if _plugged() == before:
        raise SpanrefError(f"{path}: it has no @register_format, and registers nothing else")
    _LOADED.append(path)


def _plugged() -> int:
    return sum(len(registry.plugged_names()) for registry in REGISTRIES)


def loaded_plugins() -> list[Path]:
    return [path for path in _LOADED if path.is_file()]
