"""Removing from a store, past all that is running or queued."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ..store.contents import KEY, Item
from ..store.files import SCRATCH
from ..store.records import AdapterRecord
from ..store.store import Store
from ..store.usage import Usage
from ..store.workspace import Workspace
from .slurm_queue import queued_jobs, read_ticket

_CLAIMED = "it is claimed by a running job"
# Nothing is claimed while a corpus is written or an array is submitted, which takes less.
_SETTLING_SECONDS = 600


class Remover:
    """Deletes items of a store. Its methods give the reason for which an item stays, or None."""

    def __init__(self, store: Store, items: Sequence[Item], usage: Usage) -> None:
        self._store, self._usage = store, usage
        tickets = {
            item.key: ticket.job
            for item in items
            if item.kind == "unfinished" and (ticket := read_ticket(Workspace(store, item.key)))
        }
        queue = queued_jobs() if tickets or any(item.kind == "slurm" for item in items) else {}
        self._arrays = {job.partition("_")[0] for job in queue}
        self._busy = {
            key: f"it is queued as Slurm job {job}" for key, job in tickets.items() if job in queue
        }
        for lock in store.root.glob("claims/*.lock"):
            if KEY.fullmatch(lock.stem):
                with Workspace(store, lock.stem).claim() as free:
                    if not free:
                        self._busy[lock.stem] = _CLAIMED
        self._needed = {adapter for key in self._busy for adapter in usage.needs.get(key, ())}
        self._unknown = sorted(self._busy.keys() - usage.needs.keys())

    def obstacle(self, item: Item) -> str | None:
        if busy := self._jobs(item) & self._busy.keys():
            return self._busy[min(busy)]
        if item.kind == "adapter" and item.key in self._needed:
            return "a run that is claimed or queued needs it"
        if item.kind == "adapter" and self._unknown:
            return f"job {self._unknown[0]}, of no known study, is under way and may need it"
        if item.damage and item.kind in ("adapter", "run"):
            return "it is damaged, so its users cannot be told. Delete its folder yourself"
        if item.path.resolve() != item.path:
            return "it is reached through a link, so another store may share it"
        if item.kind == "slurm":
            arrays = {path.name.partition("_")[0] for path in item.path.glob("*_*")}
            if arrays & self._arrays:
                return "Slurm still has one of its jobs"
            if not any(item.path.glob("*_submitted.pkl")) and _is_new(item.path / "order.pickle"):
                return "its jobs are being submitted"
        if item.key.startswith(SCRATCH) and _is_new(item.path):
            return "it may still be being written"
        return None

    def remove(self, item: Item, weights_only: bool) -> str | None:
        with ExitStack() as claims:
            for key in self._jobs(item):
                if not claims.enter_context(Workspace(self._store, key).claim()):
                    return _CLAIMED
            if weights_only:
                return self._remove_weights(item)
            if item.kind == "run":
                self._store.discard(self._store.scores_folder(item.key))
            self._store.discard(item.path)
        return None

    def weights_of(self, item: Item) -> list[Path]:
        return self._store.weight_files(item.key)

    def _remove_weights(self, item: Item) -> str | None:
        self._store.note_adapter(item.key)
        trained, record = self._store.trained(item.key), item.record
        recorded = record.weights_sha256 if isinstance(record, AdapterRecord) else None
        if not trained or trained.weights_sha256 != recorded:
            return "its weights have changed since they were stored"
        for path in self.weights_of(item):
            self._store.discard(path)
        return None

    def _jobs(self, item: Item) -> set[str]:
        if item.kind == "corpus" or not KEY.fullmatch(item.key):
            return set()
        return {item.key, *self._usage.jobs.get(item.key, ())}


def _is_new(path: Path) -> bool:
    return path.exists() and time.time() - path.stat().st_mtime < _SETTLING_SECONDS
