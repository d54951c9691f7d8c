"""One part's jobs on this machine: its adapters, then its runs by model."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ...corpora import SpanrefError
from ...experiments.jobs import AdapterJob, RunJob
from ..engines import start_engine
from ..engines.base import Adapter, Engine
from ..models.hardware import environment, using_threads
from ..progress import counting
from ..scheduling.executor import Update, Work
from ..scheduling.failures import cause_of
from ..store.keys import file_digest
from ..store.records import write_generations, write_record
from ..store.store import WEIGHTS, Store, key_of
from ..store.workspace import Attempt
from .adapter import Prepared
from .generating import complete


class Executor:
    """`adapters`, by key, is shared between parts so that each is hashed once."""

    needs_device = True

    def __init__(self, prepared: Prepared, store: Store, adapters: dict[str, Adapter]) -> None:
        self.prepared, self._store, self._study = prepared, store, prepared.study
        self._adapters = adapters
        self._engine: tuple[str, Engine] | None = None
        self._cannot_start: dict[str, str] = {}
        self._has_trained = False

    def work(self) -> Iterator[Work]:
        for job, key in self.prepared.adapter_keys.items():
            yield Work(self, job, "train", key, partial(self._store.has, "adapters", key))
        systems = [*self.prepared.chats]
        for run in sorted(self.prepared.runs, key=lambda run: systems.index(run.setting.system)):
            adapter = self.prepared.adapter_keys[run.adapter] if run.adapter else None
            key = key_of(self.prepared.run_inputs(run, adapter))
            yield Work(self, run, "generate", key, partial(self._is_stored, run), adapter)

    def engines(self) -> set[str]:
        return {self.prepared.engine}

    def stored(self) -> dict[RunJob, dict[str, Any]]:
        """A run that is not stored yet has its `inputs`, from which its key will follow."""
        return {
            work.job: {
                "run": (key := self._stored_key(work.job)),
                "job": work.key,
                "adapter": work.needs,
                "adapter_id": work.job.adapter and work.job.adapter.id,
            }
            | ({} if key else {"inputs": self._run_inputs(work.job)})
            for work in self.work()
            if work.kind == "runs"
        }

    def fetch(self, jobs: Sequence[AdapterJob | RunJob]) -> None:
        for files in {self.prepared.chats[job.setting.system].files for job in jobs}:
            files.fetch_weights()

    def do(self, job: AdapterJob | RunJob, attempt: Attempt, update: Update) -> None:
        # The number of threads decides the order of sums, and so the last bits of each.
        with using_threads(attempt.first_threads):
            attempt.runs_in(environment())
            if isinstance(job, AdapterJob):
                self._train(job, attempt, update)
            else:
                self._generate(job, attempt, update)

    def close(self) -> None:
        loaded, self._engine = self._engine, None
        if loaded:
            loaded[1].close()
        if self._has_trained:
            from ..models.weights import release_memory

            release_memory()
            self._has_trained = False

    def _stored_key(self, job: RunJob) -> str | None:
        if job.adapter and not self._adapter_of(job):
            return None
        key = key_of(self._run_inputs(job))
        return key if self._store.has("runs", key) else None

    def _is_stored(self, job: RunJob) -> bool:
        return self._stored_key(job) is not None

    def _adapter_of(self, run: RunJob) -> Adapter | None:
        if run.adapter is None:
            return None
        if (key := self.prepared.adapter_keys[run.adapter]) not in self._adapters:
            if not self._store.has("adapters", key):
                return None
            folder = self._store.folder("adapters", key)
            self._adapters[key] = Adapter(folder, file_digest(folder / WEIGHTS))
        return self._adapters[key]

    def _run_inputs(self, job: RunJob) -> dict[str, Any]:
        adapter = self._adapter_of(job)
        return self.prepared.run_inputs(job, adapter.digest if adapter else None)

    def _train(self, job: AdapterJob, attempt: Attempt, update: Update) -> None:
        # trl and peft take seconds to import, which a run with nothing to do should not pay.
        from ..training.trainer import train_adapter

        self.close()
        self._has_trained = True
        encoder, key = self.prepared.encoders[job.setting], self.prepared.adapter_keys[job]
        with self._store.writing("adapters", key, attempt.folder) as out:
            examples, settings = encoder.examples(), self._study.training
            measured = train_adapter(
                encoder.chat, examples, settings, job.seed, out, update, attempt.kept
            )
            measured["weights_sha256"] = file_digest(out / WEIGHTS)
            self._record(out, job, self.prepared.adapter_inputs(job), attempt.facts() | measured)

    def _engine_for(self, system: str) -> Engine:
        if self._engine and self._engine[0] == system:
            return self._engine[1]
        self.close()
        # A start takes minutes, and would fail alike for each of the model's runs.
        if system in self._cannot_start:
            raise SpanrefError(self._cannot_start[system])
        chat, settings = self.prepared.chats[system], self._study.generation
        adapted = any(job.setting.system == system for job in self.prepared.adapter_keys)
        rank, longest = (
            self._study.training.rank if adapted else None,
            self.prepared.longest[system],
        )
        try:
            engine = start_engine(self.prepared.engine, chat, settings, longest, rank)
        except Exception as error:
            self._cannot_start[system] = cause_of(error, training=False)
            raise
        self._engine = system, engine
        return engine

    def _generate(self, job: RunJob, attempt: Attempt, update: Update) -> None:
        if job.adapter and not self._adapter_of(job):
            raise SpanrefError("its adapter is not in the store")
        with attempt.off_the_clock():
            engine = self._engine_for(job.setting.system)
        encoder, inputs = self.prepared.encoders[job.setting], self._run_inputs(job)
        numbered, key = encoder.numbered(job.split), key_of(inputs)
        # The key covers the weights, so the answers of an adapter since replaced are not reused.
        journal, advance = attempt.kept / f"{key}.jsonl", counting(update, len(numbered))
        completions = complete(encoder, job, engine, self._adapter_of(job), advance, journal)
        with self._store.writing("runs", key, attempt.folder) as out:
            measured = write_generations(out, numbered, completions)
            self._record(out, job, inputs, attempt.facts() | measured)

    def _record(
        self, out: Path, job: AdapterJob | RunJob, inputs: dict[str, Any], measured: dict[str, Any]
    ) -> None:
        model = self.prepared.chats[job.setting.system].files.source
        write_record(out, job.id, model, inputs, measured)
