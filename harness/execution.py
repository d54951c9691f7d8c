"""One part's jobs on this machine: its adapters, then its runs by model."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from ..experiments.jobs import AdapterJob, RunJob
from .engines import start_engine
from .engines.base import Adapter, Engine
from .generating import complete
from .hardware import environment
from .hashing import file_digest
from .preparation import Prepared
from .progress import JobProgress, counting
from .records import write_generations, write_record
from .store import WEIGHTS, Store, key_of


class Executor:
    """`adapters`, by key, is shared between parts so that each is hashed once."""

    def __init__(self, prepared: Prepared, store: Store, adapters: dict[str, Adapter]) -> None:
        self.prepared, self._store, self._study = prepared, store, prepared.study
        self._adapters = adapters

    def jobs(self) -> Iterator[tuple[AdapterJob | RunJob, tuple[str, str], bool]]:
        """Each job, with an identity that needs no weights, and whether it is stored."""
        for job, key in self.prepared.adapter_keys.items():
            yield job, ("adapters", key), self._store.has("adapters", key)
        for run in self.prepared.runs:
            adapter = self.prepared.adapter_keys[run.adapter] if run.adapter else None
            identity = key_of(self.prepared.run_inputs(run, adapter))
            yield run, ("runs", identity), self.stored_key(run) is not None

    def engines(self) -> set[str]:
        return {self.prepared.engine}

    def stored(self) -> dict[RunJob, dict[str, Any]]:
        keys = self.prepared.adapter_keys
        return {
            job: {"run": self.stored_key(job), "adapter": job.adapter and keys[job.adapter]}
            for job in self.prepared.runs
        }

    def fetch(self, jobs: Sequence[AdapterJob | RunJob]) -> None:
        for files in {self.prepared.chats[job.setting.system].files for job in jobs}:
            files.fetch_weights()

    def stored_key(self, job: RunJob) -> str | None:
        if job.adapter and not self._store.has("adapters", self.prepared.adapter_keys[job.adapter]):
            return None
        key = key_of(self._run_inputs(job))
        return key if self._store.has("runs", key) else None

    def do(
        self,
        jobs: Sequence[AdapterJob | RunJob],
        progress: JobProgress,
        after_each: Callable[[], None],
    ) -> None:
        for job in jobs:
            if isinstance(job, AdapterJob):
                self._train(job, progress)
        runs = [job for job in jobs if isinstance(job, RunJob)]
        for system in dict.fromkeys(job.setting.system for job in runs):
            own = [job for job in runs if job.setting.system == system]
            with closing(self._start_engine(system, own)) as engine:
                for job in own:
                    self._generate(job, engine, progress)
                    after_each()

    def _adapter_of(self, run: RunJob) -> Adapter | None:
        if run.adapter is None:
            return None
        if (key := self.prepared.adapter_keys[run.adapter]) not in self._adapters:
            folder = self._store.folder("adapters", key)
            self._adapters[key] = Adapter(folder, file_digest(folder / WEIGHTS))
        return self._adapters[key]

    def _run_inputs(self, job: RunJob) -> dict[str, Any]:
        adapter = self._adapter_of(job)
        return self.prepared.run_inputs(job, adapter.digest if adapter else None)

    def _train(self, job: AdapterJob, progress: JobProgress) -> None:
        # trl and peft take seconds to import, which a run with nothing to do should not pay.
        from .training import train_adapter
        from .weights import release_memory

        key = self.prepared.adapter_keys[job]
        if self._store.has("adapters", key):
            return progress.skip()
        encoder, started = self.prepared.encoders[job.setting], time.monotonic()
        with progress.job(f"train {job.id}") as update, self._store.writing("adapters", key) as out:
            settings = self._study.training
            measured = train_adapter(
                encoder.chat, encoder.examples(), settings, job.seed, out, update
            )
            measured["weights_sha256"] = file_digest(out / WEIGHTS)
            self._record(out, job, self.prepared.adapter_inputs(job), started, measured)
        release_memory()

    def _start_engine(self, system: str, jobs: list[RunJob]) -> Engine:
        chat, concurrency = self.prepared.chats[system], self._study.generation.concurrency
        rank = self._study.training.rank if any(job.adapter for job in jobs) else None
        longest = self.prepared.longest[system]
        return start_engine(self.prepared.engine, chat, concurrency, longest, rank)

    def _generate(self, job: RunJob, engine: Engine, progress: JobProgress) -> None:
        key = key_of(self._run_inputs(job))
        if self._store.has("runs", key):
            return progress.skip()
        encoder, started = self.prepared.encoders[job.setting], time.monotonic()
        with progress.job(f"generate {job.id}") as update, self._store.writing("runs", key) as out:
            numbered = encoder.numbered(job.split)
            advance = counting(update, len(numbered))
            completions = complete(encoder, job, engine, self._adapter_of(job), advance)
            measured = write_generations(out, numbered, completions)
            self._record(out, job, self._run_inputs(job), started, measured)

    def _record(
        self,
        folder: Path,
        job: AdapterJob | RunJob,
        inputs: dict[str, Any],
        started: float,
        measured: dict[str, Any],
    ) -> None:
        model = self.prepared.chats[job.setting.system].files.source
        write_record(folder, job.id, model, inputs, started, **environment(), **measured)
