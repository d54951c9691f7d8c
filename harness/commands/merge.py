"""The `merge` command."""

from collections.abc import Sequence
from pathlib import Path

from ...corpora import SpanrefError
from ...corpora.builtin.named import DataFolders
from ..packs.archive import is_pack
from ..packs.opening import open_pack
from ..store.merging import Merged, checked_contents, merge_into
from ..store.store import Store
from .store import DEFAULT_STORE, locate_store


def merge(
    sources: str | Path | Sequence[str | Path],
    into: str | Path = DEFAULT_STORE,
    *,
    data: DataFolders = None,
) -> Merged:
    """Copy the finished jobs of stores, studies' folders or packs into a store.

    `into` is a store, a study's folder, or a new folder for a store. A pack without its corpus
    needs `data`. All sources are checked before anything is copied.
    """
    paths = [Path(sources)] if isinstance(sources, str | Path) else [*map(Path, sources)]
    if data and not any(map(is_pack, paths)):
        raise SpanrefError("--data is for a pack, and there is none to merge")
    store = _target(Path(into))
    opened = [
        open_pack(p, data, "unneeded")[1] if is_pack(p) else locate_store(p)[0] for p in paths
    ]
    if any(source.root == store.root for source in opened):
        raise SpanrefError(f"{store.root} cannot be merged into itself")
    contents = [*map(checked_contents, opened)]
    merged = Merged(store.root)
    for source, items in zip(opened, contents, strict=True):
        merge_into(store, source, items, merged)
    return merged


def _target(into: Path) -> Store:
    if is_pack(into):
        raise SpanrefError(f"--into {into}: give a store, not a file or a pack")
    is_new = not into.exists() or not any(into.iterdir())
    return Store(into.resolve()) if is_new else locate_store(into)[0]
