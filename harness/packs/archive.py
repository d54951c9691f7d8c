"""A pack's files in a zip or a folder, and the index that vouches for them."""

import hashlib
import os
import shutil
import stat
import uuid
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel

from ...analysis.data.description import Key
from ...corpora import SpanrefError
from ..store.files import stays_inside
from ..store.manifest import MANIFEST
from ..store.versions import read_stored, stored_form

INDEX = "pack.json"
MOST_MEMBERS, MOST_MEMBER_BYTES, MOST_BYTES = 100_000, 256_000_000, 2_000_000_000

Member = tuple[str, bytes]


class Index(BaseModel):
    """pack.json."""

    files: dict[str, str] = {}  # The SHA-256 of each member.
    left_out: dict[Key, list[str]] = {}  # The document ids of each corpus that is not there.


class Allowance:
    """The bytes that a pack may take, once unpacked."""

    def __init__(self) -> None:
        self._bytes = self._members = 0

    def take(self, name: str, size: int) -> None:
        self._bytes, self._members = self._bytes + size, self._members + 1
        if size > MOST_MEMBER_BYTES:
            raise SpanrefError(f"{name} is over the limit of {MOST_MEMBER_BYTES:,} bytes a member")
        if self._bytes > MOST_BYTES or self._members > MOST_MEMBERS:
            limit = f"{MOST_BYTES:,} bytes in {MOST_MEMBERS:,} members"
            raise SpanrefError(f"it is over a pack's limit of {limit}")


def is_pack(path: Path) -> bool:
    """It may be a damaged one."""
    return (path.is_file() and path.name != MANIFEST) or (path / INDEX).is_file()


def write_pack(members: Iterable[Member], index: Index, out: Path) -> None:
    """A zip if `out` ends in .zip, or else a folder. It appears whole or not at all."""
    scratch = out.with_name(f".{out.name}.{uuid.uuid4().hex[:8]}")
    scratch.mkdir(parents=True)
    try:
        made, indexed = scratch / "pack", _with_index(members, index)
        if out.suffix.lower() == ".zip":
            with zipfile.ZipFile(made, "w") as archive:
                for name, content in indexed:
                    member = zipfile.ZipInfo(name)  # It has no time, so equal packs are equal.
                    member.external_attr = (stat.S_IFREG | 0o644) << 16
                    archive.writestr(member, content, zipfile.ZIP_DEFLATED)
        else:
            # Git must not change the ends of its lines.
            for name, content in (*indexed, (".gitattributes", b"* -text\n")):
                _write(made / name, content)
        made.rename(out)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def extract_pack(pack: Path, into: Path, allowance: Allowance) -> Index:
    """Copies the members that the index lists, each checked against it."""
    with _opened(pack) as root:
        _write(into / INDEX, _read(root, INDEX, allowance))
        index = read_stored(into / INDEX, Index)
        for name, recorded in index.files.items():
            content = _read(root, name, allowance)
            if hashlib.sha256(content).hexdigest() != recorded:
                raise SpanrefError(f"damaged: {name} has changed since it was packed")
            _write(into / name, content)
    return index


def _with_index(members: Iterable[Member], index: Index) -> Iterator[Member]:
    allowance, files = Allowance(), {}
    for name, content in members:
        allowance.take(name, len(content))
        files[name] = hashlib.sha256(content).hexdigest()
        yield name, content
    yield INDEX, stored_form(index.model_copy(update={"files": files})).encode()


@contextmanager
def _opened(pack: Path) -> Iterator[Path | zipfile.Path]:
    """The folder that holds the index. Zipping a pack's folder by hand puts it one level down."""
    if pack.is_dir():
        yield pack
        return
    try:
        with zipfile.ZipFile(pack) as archive:
            _check_members(archive.infolist())
            roots = [n.removesuffix(INDEX) for n in archive.namelist() if Path(n).name == INDEX]
            if len(roots) != 1:
                raise SpanrefError(f"not a pack: it has {len(roots)} files named {INDEX}")
            yield zipfile.Path(archive, roots[0])
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise SpanrefError(f"not a pack, or a damaged one ({error})") from None


def _check_members(members: list[zipfile.ZipInfo]) -> None:
    allowance = Allowance()
    for member in members:
        _check_name(member.filename, is_link=stat.S_ISLNK(member.external_attr >> 16))
        allowance.take(member.filename, member.file_size)
        # The other methods expand without bound, whatever size the member declares.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise SpanrefError(f"{member.filename} is compressed with another method than deflate")


def _check_name(name: str, *, is_link: bool) -> None:
    if is_link or not stays_inside(name):
        raise SpanrefError(f"its member {name!r} leads outside the pack's folder")


def _read(root: Path | zipfile.Path, name: str, allowance: Allowance) -> bytes:
    _check_name(name, is_link=False)
    path = root / name
    if isinstance(root, Path):
        _check_name(name, is_link=Path(os.path.realpath(root / name)) != root.resolve() / name)
    if not path.is_file():
        raise SpanrefError(f"damaged: {name} is missing")
    with path.open("rb") as file:
        content = file.read(MOST_MEMBER_BYTES + 1)
    allowance.take(name, len(content))
    return content


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
