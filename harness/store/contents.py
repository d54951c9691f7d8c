"""What a store holds, from its records and the sizes of its files. No weights are read."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ...analysis.data.description import KEY_PATTERN
from ...corpora import SpanrefError
from .files import SCRATCH
from .records import DOCUMENTS, RECORD, AdapterRecord, Divergence, RunRecord
from .store import Store
from .versions import read_stored
from .workspace import Workspace

ItemKind = Literal["adapter", "run", "corpus", "unfinished", "slurm", "diverged"]
KEY = re.compile(KEY_PATTERN)


@dataclass
class Item:
    """One entry of a store.

    `damage` says why its record cannot be read. A run's `bytes` include its cached scores.
    """

    kind: ItemKind
    key: str
    path: Path
    bytes: int
    id: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    damage: str | None = None
    record: AdapterRecord | RunRecord | None = None


def contents_of(store: Store) -> list[Item]:
    """Files that spanref did not name are left out, and so are never removed."""
    places: list[tuple[ItemKind, str, str, Callable[[Item, Store], None] | None]] = [
        ("adapter", "adapters", KEY.pattern, _read_adapter),
        ("run", "runs", KEY.pattern, _read_run),
        ("corpus", "corpora", KEY.pattern, _read_corpus),
        ("unfinished", "unfinished", rf"{KEY.pattern}|{SCRATCH}\w+", _read_unfinished),
        ("slurm", "slurm", r"\d{8}-\d{4}-.+", None),
        ("diverged", "diverged", rf"{KEY.pattern}\.json", _read_divergence),
    ]
    items = []
    for kind, folder, pattern, read in places:
        names = (path.name for path in store.root.glob(f"{folder}/*"))
        for name in sorted(filter(re.compile(pattern).fullmatch, names)):
            path = store.root / folder / name
            items.append(item := Item(kind, name.removesuffix(".json"), path, size_of(path)))
            try:
                if read:
                    read(item, store)
            except (SpanrefError, OSError) as error:
                item.damage = str(error)
    return items


def size_of(path: Path | str) -> int:
    """Links are not followed. A running job's files can go while they are counted."""
    with suppress(OSError):
        if os.path.isdir(path) and not os.path.islink(path):
            with os.scandir(path) as found:
                return sum(size_of(entry.path) for entry in found)
        return os.lstat(path).st_size
    return 0


def _read_adapter(item: Item, store: Store) -> None:
    _describe(item, read_stored(item.path / RECORD, AdapterRecord))


def _read_run(item: Item, store: Store) -> None:
    item.bytes += size_of(store.scores_folder(item.key))
    _describe(item, record := store.run_record(item.key))
    if not (output := item.path / record.output[0]).is_file():
        raise SpanrefError(f"{output}: no such file")


def _read_corpus(item: Item, store: Store) -> None:
    store.corpus_digest(item.key)
    item.settings["documents"] = (item.path / DOCUMENTS).read_bytes().count(b"\n")


def _read_unfinished(item: Item, store: Store) -> None:
    if steps := Workspace(store, item.key).state().get("steps"):
        item.settings["done"] = "{} of {}".format(*steps)


def _read_divergence(item: Item, store: Store) -> None:
    divergence = read_stored(item.path, Divergence)
    item.id, item.settings["steps"] = divergence.id, len(divergence.losses)


def _describe(item: Item, record: AdapterRecord | RunRecord) -> None:
    item.record, item.id = record, record.id
    item.settings = {"model": record.model, **dict(_flattened(record.inputs))}


def _flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
