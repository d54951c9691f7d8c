"""A pack that comes with spanref, made into a study's folder as if it had been run there."""

import os
from pathlib import Path

from ...corpora.builtin.named import DataFolders
from ...experiments.settings.files import PACKED_STUDIES
from ..scheduling.starting import place_study
from ..store.manifest import open_folders
from ..store.merging import Merged, checked_contents, merge_into
from .opening import open_pack


def unpack_study(
    name: str, data: DataFolders, out: str | Path | None, root: str | Path | None
) -> Path:
    """Its folder."""
    manifest, packed = open_pack(PACKED_STUDIES[name], data, "forbidden")
    # From the store that studies share, these runs would pass for the user's own.
    folder, store = open_folders(name, open_folders(name, out, root)[0], root)
    manifest.store = os.path.relpath(store.root.resolve(), folder.resolve())
    manifest.source = name
    merge_into(store, packed, checked_contents(packed), Merged(store.root))
    place_study(manifest, folder, store, out is not None)
    return folder
