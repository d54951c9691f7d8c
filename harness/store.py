"""Finished jobs as plain files, each in a folder named by the digest of its inputs."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from ..corpora import SpanrefError
from ..corpora.files import read_text
from .hashing import digest

FORMAT_VERSION = 1
RECORD = "record.json"
GENERATIONS = "generations.jsonl"
DOCUMENTS = "documents.jsonl"
WEIGHTS = "adapter_model.safetensors"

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
    def writing(self, kind: Kind, key: str) -> Iterator[Path]:
        """A scratch folder that becomes the entry in one rename, if the block ends well."""
        scratch = self.root / "unfinished" / f"{key}-{uuid.uuid4().hex[:8]}"
        scratch.mkdir(parents=True)
        try:
            yield scratch
            for path in scratch.iterdir():
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
            (self.root / kind).mkdir(exist_ok=True)
            if not self.has(kind, key):
                scratch.rename(self.folder(kind, key))
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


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
