"""A pack's plug-ins, which are copied without being run, and run only when the reader asks."""

import re
from collections.abc import Iterator
from pathlib import Path

from ...corpora import SpanrefError
from ...corpora.errors import listing, log
from ...corpora.files import read_text
from ...corpora.plugins import load_plugin, loaded_plugins
from ...corpora.registry import REGISTRIES
from ..store.files import stays_inside
from ..store.keys import file_digest
from ..store.manifest import Manifest, PluginFile
from ..store.plugin_files import grounders_of, plugins_used_by

FOLDER = "plugins"
# A report needs no engine or tagger, whose files may import torch.
_NEEDED = ("format", "grounder", "form")


def plugins_to_pack(manifest: Manifest) -> dict[Path, PluginFile]:
    """Each file, and its entry in the pack. One that is loaded stands for any of its name."""
    listed = (str(path) for part in manifest.parts.values() for path in part.settings.plugins)
    recorded = {path: PluginFile(path=path) for path in listed}
    recorded |= {plugin.path: plugin for plugin in manifest.plugins}
    loaded = plugins_used_by(manifest)
    replaced = {Path(plugin.path).name for plugin in loaded}
    plugins = [*(p for p in recorded.values() if Path(p.path).name not in replaced), *loaded]
    as_run = {plugin.sha256 for plugin in recorded.values()}
    packed: dict[Path, PluginFile] = {}
    for plugin in plugins:
        _check_source(path := Path(plugin.path))
        digest = file_digest(path)
        if as_run and as_run.isdisjoint([digest, None]):
            log.warning(f"{path} has changed since the study was run, and is packed as it is now.")
        is_taken = any(other.name == path.name for other in packed)
        name = f"{len(packed) + 1}-{path.name}" if is_taken else path.name
        packed[path] = plugin.model_copy(update={"path": name, "sha256": digest})
    if all(plugin.defines for plugin in plugins):
        for kind, name in _from_elsewhere(manifest, plugins):
            log.warning(
                f"no file of the pack defines the {kind} {name}. Name its file with --plugin, or "
                "tell readers which package to install."
            )
    return packed


def load_plugins(manifest: Manifest, unpacked: Path, *, asked: bool) -> None:
    """Those that the reader has already loaded, or replaced with a --plugin, are passed over."""
    for plugin in manifest.plugins:
        name = f"{FOLDER}/{plugin.path}"
        if not (stays_inside(plugin.path) and (unpacked / name).is_file()):
            raise SpanrefError(f"damaged: {name} is missing")
        if _is_needed(plugin, file_digest(unpacked / name), asked):
            if not asked:
                raise SpanrefError(
                    f"it needs its plug-in {name}, which is a program and can do anything that you "
                    "can. Read it, and then add --run-plugins."
                )
            load_plugin(unpacked / name)


def _is_needed(plugin: PluginFile, digest: str, asked: bool) -> bool:
    theirs = {file_digest(path) for path in loaded_plugins()}
    for registry in (registry for registry in REGISTRIES if registry.kind in _NEEDED):
        known = {name: registry.plugin_digest(name) for name in registry.names()}
        if digest in known.values():
            return False
        for name in (plugin.defines or {}).get(registry.kind, ()):
            if not known.get(name) or (asked and known[name] not in theirs):
                return True
    return plugin.defines is None and not theirs


def _check_source(path: Path) -> None:
    if not path.is_file():
        raise SpanrefError(f"the study's plug-in {path} is gone. Name its file with --plugin.")
    if path.suffix != ".py":
        raise SpanrefError(f"{path}: a plug-in is packed only if its name ends in .py")
    folders = [str(folder) for folder in (Path.home(), path.parent) if folder.name]
    private = re.compile(rf"(?<![\w.])({'|'.join(map(re.escape, folders)) or '(?!)'})(?![\w-])")
    lines = enumerate(read_text(path).split("\n"), 1)
    if numbers := [str(number) for number, line in lines if private.search(line)]:
        raise SpanrefError(f"{path}, line {listing(numbers)}: a pack may name no path of yours")


def _from_elsewhere(manifest: Manifest, plugins: list[PluginFile]) -> Iterator[tuple[str, str]]:
    used = {
        "format": {fmt for part in manifest.parts.values() for fmt in part.grounders},
        "grounder": {name.partition("+")[0] for name in grounders_of(manifest)},
    }
    for registry in REGISTRIES:
        packed = {name for p in plugins for name in (p.defines or {}).get(registry.kind, ())}
        for name in sorted(used.get(registry.kind, set()) - packed):
            if name not in registry.names() or registry.plugin_digest(name):
                yield registry.kind, name
