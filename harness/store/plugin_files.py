"""Which of the loaded plug-in files a study depends on."""

import re
from pathlib import Path

from ...corpora.plugins import loaded_plugins
from ...corpora.registry import REGISTRIES
from .keys import file_digest
from .manifest import Manifest, PluginFile


def plugins_used_by(manifest: Manifest) -> list[PluginFile]:
    """A notebook may have loaded others, which must not be packed with this study."""
    cells = (cell for part in manifest.parts.values() for cell in (part, *part.cells))
    words = {word for c in cells for word in re.findall(r"\w[\w.-]*", c.settings.model_dump_json())}
    words |= {name.partition("+")[0] for name in grounders_of(manifest)}

    def is_used(plugin: PluginFile) -> bool:
        defines = plugin.defines or {}
        # A form is recognised from a file's content, so no setting need name it.
        return "form" in defines or any(words.intersection(names) for names in defines.values())

    return [*filter(is_used, map(_described, loaded_plugins()))]


def grounders_of(manifest: Manifest) -> set[str]:
    return {n for part in manifest.parts.values() for own in part.grounders.values() for n in own}


def _described(path: Path) -> PluginFile:
    defines = {r.kind: names for r in REGISTRIES if (names := r.names_from(path))}
    return PluginFile(path=str(path), sha256=file_digest(path), defines=defines)
