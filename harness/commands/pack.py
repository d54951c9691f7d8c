"""The `pack` command."""

from pathlib import Path

from ...corpora import SpanrefError
from ..packs.archive import is_pack
from ..packs.packing import pack_study
from ..store.manifest import read_manifest


def pack(folder: str | Path, out: str | Path, *, without_corpus: bool = False) -> Path:
    """Write the finished study in `folder` to `out`: a zip if its name ends so, or a new folder.

    It has the settings, raw generations, records and plug-ins, and no weights or paths.
    `without_corpus` keeps outputs as edits against their text. A restricted corpus is always left
    out, with every word of the outputs on it.
    """
    folder, out = Path(folder), Path(out)
    if is_pack(folder):
        raise SpanrefError(f"{folder} is a pack already. Give the --out folder of a run.")
    if out.exists() and (out.is_file() or any(out.iterdir()) or out.suffix.lower() == ".zip"):
        raise SpanrefError(f"{out} already exists. Delete it, or name another.")
    pack_study(*read_manifest(folder), out.resolve(), without_corpus)
    return out
