"""Doing the jobs that the store lacks: for each part its adapters, then its runs by model."""

import json
import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ..corpora.errors import listing
from ..experiments.jobs import AdapterJob, RunJob
from ..scorers import Generation
from .engines.base import Adapter, Engine
from .hardware import environment
from .hashing import file_digest
from .preparation import Prepared
from .progress import JobProgress, showing_progress
from .store import GENERATIONS, RECORD, WEIGHTS, Store, key_of, write_versioned

log = logging.getLogger("spanref")


def do_missing(executors: Sequence["Executor"], after_each: Callable[[], None]) -> None:
    """A job that several parts need is done, and counted, once."""
    needed: set[tuple[str, str]] = set()
    lacking: dict[tuple[str, str], tuple[Executor, AdapterJob | RunJob]] = {}
    for executor in executors:
        for job, identity, stored in executor.jobs():
            needed.add(identity)
            if not stored:
                lacking.setdefault(identity, (executor, job))
    to_do, in_all = (Counter(kind for kind, _ in jobs) for jobs in (lacking, needed))
    log.info(
        f"To do: {to_do['adapters']} of {in_all['adapters']} adapters and {to_do['runs']} of "
        f"{in_all['runs']} runs, with the {listing({e.prepared.engine for e in executors})} engine."
    )
    for files in {e.prepared.chats[job.setting.system].files for e, job in lacking.values()}:
        files.fetch_weights()
    with showing_progress(len(lacking)) as progress:
        for executor in executors:
            own = [job for owner, job in lacking.values() if owner is executor]
            executor.do(own, progress, after_each)


class Executor:
    """One part's jobs. `adapters`, by key, is shared between parts so that each is hashed once."""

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
        if self.prepared.engine == "vllm":
            from .engines.vllm_engine import VllmEngine

            rank = self._study.training.rank if any(job.adapter for job in jobs) else None
            return VllmEngine(chat, concurrency, self.prepared.longest[system], rank)
        from .engines.transformers_engine import TransformersEngine

        return TransformersEngine(chat, concurrency)

    def _generate(self, job: RunJob, engine: Engine, progress: JobProgress) -> None:
        key = key_of(self._run_inputs(job))
        if self._store.has("runs", key):
            return progress.skip()
        encoder, started = self.prepared.encoders[job.setting], time.monotonic()
        with progress.job(f"generate {job.id}") as update, self._store.writing("runs", key) as out:
            requests = encoder.requests(job)
            prompts = [request.prompt for request in requests]
            completions = engine.generate(
                prompts, encoder.limit, self._adapter_of(job), _counting(update, len(prompts))
            )
            with (out / GENERATIONS).open("w", encoding="utf-8") as file:
                for (query, number, prompt), done in zip(requests, completions, strict=True):
                    generation = Generation(
                        query.document_id,
                        done.text,
                        done.finish_reason,
                        number,
                        query.start,
                        query.end,
                    )
                    tokens = {"prompt_tokens": len(prompt), "output_tokens": done.tokens}
                    print(json.dumps(asdict(generation) | tokens, ensure_ascii=False), file=file)
            measured = {
                "prompt_tokens": sum(map(len, prompts)),
                "output_tokens": sum(done.tokens for done in completions),
                "generations_sha256": file_digest(out / GENERATIONS),
            }
            self._record(out, job, self._run_inputs(job), started, measured)

    def _record(
        self,
        folder: Path,
        job: AdapterJob | RunJob,
        inputs: dict[str, Any],
        started: float,
        measured: dict[str, Any],
    ) -> None:
        record = {
            "id": job.id,
            "model": self.prepared.chats[job.setting.system].files.source,
            "inputs": inputs,
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": round(time.monotonic() - started, 1),
        }
        write_versioned(folder / RECORD, record | environment() | measured)


def _counting(update: Callable[[int, int], None], total: int) -> Callable[[int], None]:
    done = 0

    def advance(more: int) -> None:
        nonlocal done
        done += more
        update(done, total)

    advance(0)
    return advance
