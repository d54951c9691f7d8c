"""Opening a study from its folder or from a pack, which is unpacked into a temporary store."""

import weakref
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from typing import Literal

from ...corpora import SpanrefError
from ...corpora.builtin.named import DataFolders, data_folders
from ...corpora.errors import prefixed
from ...corpora.parsing.hugging_face import HUB
from ..store.manifest import MANIFEST, Manifest, read_manifest
from ..store.records import GENERATIONS, WITHHELD
from ..store.store import Store
from ..store.versions import read_stored
from .archive import Allowance, Index, extract_pack, is_pack
from .edits import EDITS, from_edits
from .plugins import load_plugins
from .supplied_corpus import supplied_corpus


def open_stored(source: Path, data: DataFolders, run_plugins: bool) -> tuple[Manifest, Store]:
    """`source` is a study's folder or a pack."""
    if not source.exists():
        raise SpanrefError(
            f"{source}: no such file or folder. Give a run's --out folder, or a pack."
        )
    if is_pack(source):
        return open_pack(source, data, "run" if run_plugins else "forbidden")
    if data or run_plugins:
        raise SpanrefError(f"{'--data' if data else '--run-plugins'} is for a pack, not {source}")
    return read_manifest(source)


def open_pack(
    source: Path, data: DataFolders, plugins: Literal["run", "forbidden", "unneeded"]
) -> tuple[Manifest, Store]:
    """The store's files last as long as the object."""
    for path in data_folders(data) if data else ():
        if not (path.exists() or str(path).startswith(HUB)):
            raise SpanrefError(f"--data {path}: no such file or folder")
    folder = Path(mkdtemp(prefix="spanref-")).resolve()
    store, allowance = Store(folder / "store"), Allowance()
    weakref.finalize(store, rmtree, folder, ignore_errors=True)
    try:
        with prefixed(str(source)):
            index = extract_pack(source, folder, allowance)
            store.discard(store.root / "scores")  # A reader takes no cached score on trust.
            manifest = read_stored(folder / MANIFEST, Manifest)
            if plugins != "unneeded":
                load_plugins(manifest, folder, asked=plugins == "run")
            _restore(manifest, index, store, data, allowance)
    except SpanrefError as error:
        raise SpanrefError(str(error).replace(f"{folder}/", "")) from None
    return manifest, store


def _restore(
    manifest: Manifest, index: Index, store: Store, data: DataFolders, allowance: Allowance
) -> None:
    """Puts back the corpora that were left out, and the outputs on them."""
    texts: dict[str | None, dict[str, str]] = {}
    for cell, task, split, corpus in manifest.scored_corpora():
        if corpus.key in index.left_out and corpus.key not in texts:
            documents = supplied_corpus(cell, task, split, index.left_out[corpus.key], data)
            texts[store.keep_corpus(documents)] = {own.id: own.text for own in documents}
    for entry in manifest.entries():
        if not entry.run:
            continue
        folder, corpus = store.folder("runs", entry.run), manifest.corpus_of(entry.at).key
        if (folder / EDITS).is_file():
            edits = (folder / EDITS).read_bytes()
            (folder / GENERATIONS).write_bytes(from_edits(edits, texts.get(corpus, {}), allowance))
            (folder / EDITS).unlink()
        if not (folder / WITHHELD).is_file():
            store.run_output(entry.run)  # It checks the file against its record.
