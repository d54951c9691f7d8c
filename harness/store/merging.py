"""Copying one store's finished jobs into another. What that one has always stays."""

import shutil
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from ...corpora import SpanrefError
from .contents import KEY, Item, contents_of
from .files import write_atomically
from .keys import file_digest
from .records import RECORD, WEIGHTS, WITHHELD, AdapterRecord
from .store import Kind, Store
from .study_notes import studies_lock

_FOLDERS: dict[str, Kind] = {"adapter": "adapters", "run": "runs", "corpus": "corpora"}


@dataclass
class Merged:
    """What a merge did. The counts are by kind: adapter, run, corpus and diverged."""

    store: Path
    added: Counter[str] = field(default_factory=Counter)
    present: Counter[str] = field(default_factory=Counter)
    # The ids of adapters whose training ended otherwise in the two stores.
    differing: list[str] = field(default_factory=list)
    # Runs on a restricted corpus, of which a pack has no output.
    withheld: int = 0
    # Checkpoints and partial answers, which are not copied.
    unfinished: int = 0


def checked_contents(source: Store) -> list[Item]:
    """Its entries, unless one is damaged, as by a copy that was cut short."""
    items = contents_of(source)
    for item in (item for item in items if not (item.path / WITHHELD).is_file()):
        weights = item.path / WEIGHTS
        if item.damage and item.kind != "unfinished":
            raise SpanrefError(item.damage)
        if item.kind == "run":
            source.run_output(item.key)
        elif item.kind == "corpus":
            source.corpus(item.key)
        elif weights.is_file() and file_digest(weights) != _recorded_weights(item):
            raise SpanrefError(f"{weights}: changed since it was stored. Copy it again.")
    for key in _noted(source):
        source.trained(key)
    return items


def merge_into(store: Store, source: Store, items: list[Item], merged: Merged) -> None:
    with studies_lock(store):
        for item in items:
            if item.kind == "unfinished":
                merged.unfinished += 1
            elif (item.path / WITHHELD).is_file():
                merged.withheld += 1
            elif item.kind in ("adapter", "diverged") and _ended_otherwise(item.key, source, store):
                merged.differing.append(item.id)
            elif item.kind != "slurm":
                (merged.added if _copy(item, store) else merged.present)[item.kind] += 1
        for key in _noted(source):
            if not (store.trained(key) or store.divergence(key)):
                _copy_file(source.trained_note(key), store.trained_note(key))
            elif not source.has("adapters", key) and _ended_otherwise(key, source, store):
                merged.differing.append(key)


def _recorded_weights(item: Item) -> str | None:
    return item.record.weights_sha256 if isinstance(item.record, AdapterRecord) else None


def _noted(store: Store) -> list[str]:
    """The adapters of which it has a note. Their folders may be gone."""
    return sorted(p.stem for p in store.root.glob("trained/*.json") if KEY.fullmatch(p.stem))


def _ended_otherwise(key: str, source: Store, store: Store) -> bool:
    theirs, ours = source.trained(key), store.trained(key)
    if not ours:
        return bool(theirs and store.divergence(key))
    return not theirs or theirs.weights_sha256 != ours.weights_sha256


def _copy(item: Item, store: Store) -> bool:
    """Whether the store lacked it."""
    if item.kind == "diverged":
        return _copy_file(item.path, store.divergence_note(item.key))
    kind = _FOLDERS[item.kind]
    # The record comes last: a store checks weights that are newer than it at every start.
    files = sorted(filter(Path.is_file, item.path.iterdir()), key=lambda path: path.name == RECORD)
    if store.has(kind, item.key):  # An adapter may have lost its weights.
        return sum(_copy_file(path, store.folder(kind, item.key) / path.name) for path in files) > 0
    with store.writing(kind, item.key) as folder:
        for path in files:
            shutil.copyfile(path, folder / path.name)
    return True


def _copy_file(path: Path, target: Path) -> bool:
    if is_new := not target.exists():
        target.parent.mkdir(exist_ok=True)
        write_atomically(target, path.read_bytes())
    return is_new
