"""The `store` command: what a store holds, who uses it, and removing what is no longer needed."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, get_args

from ...corpora import SpanrefError
from ...corpora.errors import unknown
from ..scheduling.removal import Remover
from ..scheduling.slurm_queue import read_ticket
from ..store.contents import Item, ItemKind, contents_of, size_of
from ..store.known_studies import KnownStudies, known_studies, store_named_in
from ..store.manifest import MANIFEST
from ..store.records import WEIGHTS
from ..store.store import Store
from ..store.study_notes import neighbours, studies_lock
from ..store.usage import Usage
from ..store.workspace import Workspace

DEFAULT_STORE = Path("spanref-out/store")
Removal = Literal["unused", "weights"]


@dataclass(frozen=True)
class StoreEntry:
    """One thing in a store.

    `used_by` has the folders of studies. `weights` says what has become of an adapter's. `removal`
    is the one that applies to it. It `frees` that many bytes, unless `skipped` says why the entry
    stays.
    """

    kind: ItemKind
    key: str
    id: str
    settings: dict[str, Any]
    bytes: int
    used_by: tuple[Path, ...]
    damage: str | None
    weights: Literal["needed", "finished", "unused", "deleted"] | None
    removal: Removal | None = None
    frees: int = 0
    skipped: str | None = None


@dataclass(frozen=True)
class StoreListing:
    """A store's entries, and the studies that use it.

    `entries` are as they were before any removal, and `removed` says whether one took place.
    `studies` has the name of each folder's study. `gone` are folders that no longer count, and
    `faults` name the manifests that cannot be read. `unreached` has the notes of each study whose
    folder cannot be reached, and which still counts.
    """

    store: Path
    studies: dict[Path, str]
    gone: tuple[Path, ...]
    faults: tuple[str, ...]
    entries: tuple[StoreEntry, ...]
    removed: bool
    unreached: dict[Path, Path] = field(default_factory=dict)

    @property
    def bytes(self) -> int:
        return sum(entry.bytes for entry in self.entries)

    @property
    def frees(self) -> int:
        return sum(entry.frees for entry in self.entries)


def manage_store(
    folder: str | Path = DEFAULT_STORE, *, remove: Sequence[Removal] = (), yes: bool = False
) -> StoreListing:
    """List a store, given as itself or as a study's `out` folder, and say what would be removed.

    `remove` takes "unused", for what no known study uses, and "weights", for those of adapters
    whose runs are all stored. Nothing is deleted without `yes`, nor anything claimed or queued.
    """
    removals: set[str] = {remove} if isinstance(remove, str) else set(remove)
    if wrong := sorted(removals - set(get_args(Removal))):
        raise SpanrefError(f"--remove: {unknown('removal', wrong[0], get_args(Removal))}")
    if yes and not removals:
        raise SpanrefError("--yes needs --remove unused or --remove weights")
    store, candidates = locate_store(Path(folder))
    with studies_lock(store) if yes else nullcontext():
        items, known = contents_of(store), known_studies(store, candidates)
        usage = Usage(store, items, known.notes)
        _count_logs(store, items, usage)
        entries = [_entry(item, usage) for item in items]
        if removals:
            _check_known(known, store)
            remover = Remover(store, items, usage)
            pairs = zip(entries, items, strict=True)
            entries = [_apply(removals, entry, item, remover, yes) for entry, item in pairs]
    studies = {
        path: ", ".join(sorted({note.name for note in notes}))
        for path, notes in sorted(known.notes.items())
    }
    gone, faults = tuple(sorted(known.gone)), tuple(dict.fromkeys(known.faults))
    return StoreListing(store.root, studies, gone, faults, tuple(entries), yes, known.unreached)


def locate_store(folder: Path) -> tuple[Store, list[Path]]:
    """The store, and the folders around it that hold a study."""
    named = store_named_in(folder)
    for root in [named] if named else [folder / "store", folder]:
        if any((root / part).is_dir() for part in ("adapters", "runs", "corpora", "unfinished")):
            # The path that was given can lead here through a link, or a study.json.
            given = folder.resolve() / "store" if named else root.parent.resolve() / root.name
            near = {*neighbours(root.resolve()), *neighbours(given)}
            return Store(root.resolve()), sorted(near)
    if named:
        raise SpanrefError(f"{folder / MANIFEST}: its store, {named}, is missing")
    raise SpanrefError(f"{folder}: no store here. Give a store, or the --out folder of a run.")


def _count_logs(store: Store, items: Sequence[Item], usage: Usage) -> None:
    """`status` names the Slurm log of an unfinished job, so that job's studies use the log."""
    for item in items:
        if item.kind == "unfinished" and (ticket := read_ticket(Workspace(store, item.key))):
            usage.users[Path(ticket.log).parent.name] |= usage.users[item.key]


def _entry(item: Item, usage: Usage) -> StoreEntry:
    users = tuple(sorted(usage.users[item.key]))
    if item.kind != "adapter":
        weights = None
    elif not (item.path / WEIGHTS).is_file():
        weights = "deleted"
    elif not users:
        weights = "unused"
    else:
        weights = "needed" if item.key in usage.awaited else "finished"
    name = item.id or usage.names.get(item.key, "")
    facts = item.settings, item.bytes, users, item.damage, weights
    return StoreEntry(item.kind, item.key, name, *facts)


def _check_known(known: KnownStudies, store: Store) -> None:
    if known.faults:
        raise SpanrefError(
            f"nothing is removed while a study's needs cannot be read. {known.faults[0]}"
        )
    if not known.notes:
        raise SpanrefError(
            f"nothing is removed, because no study is known to use {store.root}. Run each study "
            "that you want to keep again, which repeats no finished job."
        )


def _apply(
    removals: set[str], entry: StoreEntry, item: Item, remover: Remover, yes: bool
) -> StoreEntry:
    if "unused" in removals and not entry.used_by:
        entry = replace(entry, removal="unused", frees=entry.bytes)
    elif "weights" in removals and entry.weights == "finished":
        entry = replace(entry, removal="weights", frees=sum(map(size_of, remover.weights_of(item))))
    else:
        return entry
    reason = remover.obstacle(item)
    if yes and not reason:
        try:
            reason = remover.remove(item, weights_only=entry.removal == "weights")
        except (SpanrefError, OSError) as error:
            reason = str(error)
    return replace(entry, frees=0, skipped=reason) if reason else entry
