"""Finished jobs as plain files, each in a folder named by the digest of its inputs."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from ...corpora import SpanrefError
from ...corpora.files import read_text
from .keys import digest

FORMAT_VERSION = 1
RECORD = "record.json"
GENERATIONS = "generations.jsonl"
PREDICTIONS = "predictions.jsonl"
DOCUMENTS = "documents.jsonl"
WEIGHTS = "adapter_model.safetensors"
SCRATCH = "scratch-"

Kind = Literal["adapters", "runs", "corpora"]


def key_of(inputs: object) -> str:
    return digest(inputs)[:24]


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root

    def folder(self, kind: Kind, key: str) -> Path:
        return self.root / kind / key

    def has(self, kind: Kind, key: str) -> bool:
        return (self.folder(kind, key) / RECORD).is_file()

    def record(self, kind: Kind, key: str) -> dict[str, Any]:
        return read_versioned(self.folder(kind, key) / RECORD)

    def records(self, kind: Kind) -> Iterator[dict[str, Any]]:
        return map(read_versioned, sorted(self.root.glob(f"{kind}/*/{RECORD}")))

    @contextmanager
    def writing(self, kind: Kind, key: str, within: Path | None = None) -> Iterator[Path]:
        """A scratch folder that becomes the entry in one rename, if the block ends well."""
        scratch = (within or self.root / "unfinished") / f"{SCRATCH}{uuid.uuid4().hex[:8]}"
        scratch.mkdir(parents=True)
        try:
            yield scratch
            (self.root / kind).mkdir(exist_ok=True)
            try:
                rename_durably(scratch, self.folder(kind, key))
            except OSError:
                if not self.has(kind, key):  # Otherwise another process stored it first.
                    raise
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def rename_durably(folder: Path, target: Path) -> None:
    """Without the sync, a power cut could leave the new name on empty files."""
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb+") as file:
            os.fsync(file.fileno())
    folder.rename(target)


def write_atomically(path: Path, content: str | bytes) -> None:
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
    try:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_versioned(path: Path, content: dict[str, Any]) -> None:
    write_atomically(path, json.dumps({"format_version": FORMAT_VERSION, **content}, indent=1))


def read_versioned(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(read_text(path))
        version = content["format_version"]
    except (json.JSONDecodeError, KeyError, TypeError):
        raise SpanrefError(f"{path}: damaged, or not written by spanref") from None
    if version != FORMAT_VERSION:
        raise SpanrefError(
            f"{path}: stored in format {version}, and this spanref reads {FORMAT_VERSION}. Upgrade."
        )
    return content
