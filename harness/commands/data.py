"""The `data` command: the shared tasks' archives, downloaded, unpacked and checked."""

import json
import shutil
import tempfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from urllib.parse import quote
from urllib.request import urlopen
from zipfile import BadZipFile, ZipFile

from rich.console import Console
from rich.progress import wrap_file

from ...corpora.builtin.named import (
    CARMEN,
    SHARED_TASKS,
    CorpusNotFoundError,
    DataFolders,
    data_folders,
)
from ...corpora.builtin.releases import Count, mismatches, release_counts
from ...corpora.errors import SpanrefError, log, unknown
from ...corpora.files import read_text
from ..store.keys import file_digest

ZENODO = "https://zenodo.org"
_CHECKSUMS = "spanref-checksums.json"


@dataclass(frozen=True)
class DataStatus:
    """Whether a corpus is at hand.

    `counts` is empty for a corpus that is absent, and `sha256` is that of its archive.
    """

    corpus: str
    state: str
    counts: tuple[Count, ...] = ()
    sha256: str | None = None


def fetch_data(
    corpora: Sequence[str] = (),
    *,
    data: DataFolders = None,
    archives: Sequence[str | Path] = (),
    mirror: str = ZENODO,
) -> list[DataStatus]:
    """Put the shared tasks into the first `data` folder, unless one has them, and check them.

    With `archives` and no `corpora`, nothing is downloaded. CARMEN-I is only ever checked.
    """
    known = [*SHARED_TASKS, CARMEN]
    given = {_corpus_in(Path(archive)): Path(archive) for archive in archives}
    if len(given) < len(archives):
        raise SpanrefError("two of the archives hold the same corpus")
    named = [corpora] if isinstance(corpora, str) else corpora
    for name in named:
        if name not in known:
            raise SpanrefError(unknown("corpus", name, known))
    folders = data_folders(data)
    statuses = []
    for name in dict.fromkeys([*named, *given] or known):
        try:
            statuses.append(_present(name, folders))
            if name in given:
                log.warning(f"{given[name]} was not unpacked: {name} is there already")
        except CorpusNotFoundError:
            if name != CARMEN:
                archive = given.get(name) or _download(name, folders[0], mirror)
                statuses.append(_unpack(name, archive, folders[0]))
            elif name in named:
                raise
            else:
                statuses.append(DataStatus(name, "absent; bring your own copy"))
    return statuses


def _present(name: str, folders: list[Path]) -> DataStatus:
    counts = release_counts(name, folders)
    if wrong := mismatches(counts):
        raise SpanrefError(f"{name}: this copy has {wrong}")
    record = next((path for top in folders if (path := top / name / _CHECKSUMS).is_file()), None)
    if record is None:
        return DataStatus(name, "present", tuple(counts))
    recorded = json.loads(read_text(record))
    for file, expected in recorded["files"].items():
        if not (path := record.parent / file).is_file() or file_digest(path) != expected:
            raise SpanrefError(f"{path}: changed or removed since it was unpacked")
    return DataStatus(name, "present", tuple(counts), recorded["sha256"])


def _corpus_in(archive: Path) -> str:
    try:
        with ZipFile(archive) as opened:
            files = {PurePosixPath(member).name for member in opened.namelist()}
    except BadZipFile:
        raise SpanrefError(f"{archive}: not a zip archive, or cut short") from None
    found = [name for name, task in SHARED_TASKS.items() if files >= set(task.tables.values())]
    if len(found) != 1:
        raise SpanrefError(
            f"{archive}: expected the training and test tables of one of {', '.join(SHARED_TASKS)}"
        )
    return found[0]


def _download(name: str, folder: Path, mirror: str) -> Path:
    task = SHARED_TASKS[name]
    if (archive := folder / task.archive).is_file():
        return archive
    url = f"{mirror.rstrip('/')}/records/{task.zenodo_record}/files/{quote(task.archive)}"
    log.info(f"Downloading {url}")
    folder.mkdir(parents=True, exist_ok=True)
    partial, console = folder / f".{task.archive}.part", Console(stderr=True)
    try:
        with urlopen(url, timeout=60) as response, partial.open("wb") as file:
            size = int(response.headers.get("Content-Length", 0))
            silent = not (size and console.is_terminal)
            with wrap_file(
                response, size, description=name, console=console, disable=silent
            ) as bar:
                shutil.copyfileobj(bar, file)
        ZipFile(partial).close()
        return partial.replace(archive)
    except (OSError, ValueError, HTTPException, BadZipFile) as error:
        cause = "not a whole zip archive" if isinstance(error, BadZipFile) else error
        raise SpanrefError(
            f"{url}: download failed ({cause}). Try again, or fetch it yourself and pass --archive."
        ) from None
    finally:
        partial.unlink(missing_ok=True)


def _unpack(name: str, archive: Path, folder: Path) -> DataStatus:
    """The corpus appears in one rename, and only once its counts are right."""
    if (destination := folder / name).exists():
        raise SpanrefError(f"{destination} is in the way, and does not hold the whole corpus")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unpacking-", dir=folder) as scratch:
        unpacked = Path(scratch, name)
        try:
            with ZipFile(archive) as opened:
                opened.extractall(unpacked)
            counts = release_counts(name, unpacked)
        except (BadZipFile, zlib.error, SpanrefError) as error:
            raise SpanrefError(f"{archive}: {error}") from None
        if wrong := mismatches(counts):
            raise SpanrefError(
                f"{archive}: it has {wrong}. To use it all the same, unpack it into {folder}."
            )
        record = {"archive": archive.name, "sha256": file_digest(archive)}
        files = {p.relative_to(unpacked).as_posix(): file_digest(p) for p in _read(name, unpacked)}
        (unpacked / _CHECKSUMS).write_text(json.dumps(record | {"files": files}, indent=1))
        unpacked.rename(destination)
    return DataStatus(name, "unpacked", tuple(counts), record["sha256"])


def _read(name: str, unpacked: Path) -> list[Path]:
    """The files that spanref reads. The archives also hold gazetteers and translations."""
    task = SHARED_TASKS[name]
    tables = [path for table in task.tables.values() for path in unpacked.rglob(table)]
    texts = [table.parents[1] / Path(task.texts).name for table in tables]
    return sorted([*tables, *(path for folder in texts for path in folder.glob("[!.]*.txt"))])
