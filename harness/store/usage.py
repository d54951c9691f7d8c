"""Which studies use each key of a store, and which adapters still have runs to make."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ...corpora import SpanrefError
from .contents import Item
from .keys import key_of
from .records import AdapterRecord, Trained
from .store import Store
from .study_notes import StudyNote, Wanted, requests_key
from .versions import read_stored


class Usage:
    """Which studies use each item of a store.

    Where it cannot tell whether a run is a study's, the run is in use and yet not stored. `users`
    and `names` are by key. `needs` has the adapters of every job that can be named, and `jobs` the
    keys that a stored run is claimed by. `awaited` adapters have a run to make.
    """

    def __init__(
        self, store: Store, items: Sequence[Item], notes: Mapping[Path, Sequence[StudyNote]]
    ) -> None:
        self.users: dict[str, set[Path]] = defaultdict(set)
        self.names: dict[str, str] = {}
        self.needs: dict[str, set[str]] = {}
        self.jobs: dict[str, set[str]] = {}
        self.awaited: set[str] = set()
        # Each adapter's present digest, the adapters that have had a digest, and each run's.
        self._digests: dict[str, str] = {}
        self._adapters: dict[str | None, set[str]] = defaultdict(set)
        self._made_with: dict[str, str | None] = {}
        # Runs by their id or `requests_key`, and their adapter if it is known.
        self._alike: dict[tuple[str | None, str | None], list[str]] = defaultdict(list)
        self._by_id: dict[str, list[str]] = defaultdict(list)
        self._damaged = {item.key for item in items if item.damage and item.kind == "run"}
        self._index_adapters(store, items)
        self._index_runs(items)
        for folder, of_folder in notes.items():
            for note in of_folder:
                self._add(note, folder)

    def _index_adapters(self, store: Store, items: Sequence[Item]) -> None:
        digests = []
        for path in store.root.glob("trained/*.json"):
            with suppress(SpanrefError):
                digests.append((path.stem, read_stored(path, Trained).weights_sha256))
        for item in items:
            if isinstance(item.record, AdapterRecord):
                digests.append((item.key, item.record.weights_sha256))
        for key, digest in digests:
            self._digests[key] = digest
            self._adapters[digest].add(key)
            self.needs[key] = set()

    def _index_runs(self, items: Sequence[Item]) -> None:
        for item in items:
            if item.kind == "run" and item.record:
                inputs = item.record.inputs
                self._made_with[item.key] = digest = inputs.get("adapter")
                adapters = self._adapters[digest]
                jobs = {key_of({**inputs, "adapter": key}) for key in adapters}
                self.jobs[item.key] = jobs
                self.needs |= {job: set(adapters) for job in (item.key, *jobs)}
                for name in (item.id, requests_key(inputs)):
                    for adapter in adapters or [None]:
                        self._alike[name, adapter].append(item.key)
                self._by_id[item.id].append(item.key)

    def _add(self, note: StudyNote, folder: Path) -> None:
        self.names |= note.corpora
        keys: set[str | None] = {*note.corpora, *note.named}
        self.awaited.update(note.named)
        for options in note.planned:
            stored = False
            for wanted in options:
                runs = self._runs_of(wanted)
                stored |= any(self._is_current(run, wanted) for run in runs)
                keys.update(runs, (wanted.run, wanted.job, wanted.adapter), wanted.stops)
                for run in () if runs else self._possible_runs_of(wanted):
                    keys.update([run], self.needs[run])
                self._name(wanted)
            if not stored:
                self.awaited.update(wanted.adapter for wanted in options if wanted.adapter)
        for key in filter(None, keys):
            self.users[key].add(folder)

    def _name(self, wanted: Wanted) -> None:
        if wanted.job:
            self.names[wanted.job] = wanted.id
            self.needs.setdefault(wanted.job, set()).update(filter(None, [wanted.adapter]))
        if wanted.adapter and wanted.adapter_id:
            self.names[wanted.adapter] = wanted.adapter_id
        for number, key in enumerate(filter(None, [*wanted.stops, wanted.adapter])):
            self.needs.setdefault(key, set()).update(wanted.stops[:number])

    def _runs_of(self, wanted: Wanted) -> list[str]:
        named = [key for key in (wanted.run, wanted.job) if key and key in self._made_with]
        return named + self._alike[wanted.requests, wanted.adapter]

    def _possible_runs_of(self, wanted: Wanted) -> list[str]:
        """Its data may have been absent, its manifest an early one, or its adapter damaged."""
        if not wanted.adapter:
            return [] if wanted.job else self._by_id[wanted.id]
        name = wanted.requests or wanted.id
        of_unknown_weights = [run for run in self._alike[name, None] if self._made_with[run]]
        return self._alike[name, wanted.adapter] + of_unknown_weights

    def _is_current(self, run: str, wanted: Wanted) -> bool:
        """An adapter that was trained again has to make its runs again."""
        digest = self._digests.get(wanted.adapter or "")
        return run not in self._damaged and digest in (None, self._made_with[run])
