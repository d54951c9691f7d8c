"""Doing the jobs that the store lacks: adapters first, then the runs of one model at a time."""

import json
import logging
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ..experiments.jobs import AdapterJob, RunJob
from ..scorers import Generation
from .engines.base import Adapter, Engine
from .hardware import environment
from .hashing import file_digest
from .preparation import Prepared
from .progress import JobProgress, showing_progress
from .store import GENERATIONS, RECORD, WEIGHTS, Store, key_of, write_versioned

log = logging.getLogger("spanref")


class Executor:
    def __init__(self, prepared: Prepared, store: Store) -> None:
        self._prepared, self._store, self._study = prepared, store, prepared.study
        self.adapter_keys = {
            job: key_of(prepared.adapter_inputs(job)) for job in prepared.plan.adapters
        }
        self._adapters: dict[AdapterJob, Adapter] = {}

    def run_key(self, job: RunJob) -> str:
        """For a fine-tuned run it is known only once the adapter is stored."""
        return key_of(self._run_inputs(job))

    def do_missing(self) -> None:
        plan, store = self._prepared.plan, self._store
        adapters = [
            job for job in plan.adapters if not store.has("adapters", self.adapter_keys[job])
        ]
        runs = [
            job
            for job in plan.runs
            if job.adapter in adapters or not store.has("runs", self.run_key(job))
        ]
        log.info(
            f"To do: {len(adapters)} of {len(plan.adapters)} adapters and {len(runs)} of "
            f"{len(plan.runs)} runs, with the {self._prepared.engine} engine."
        )
        systems = list(dict.fromkeys(job.setting.system for job in runs))
        for system in systems:
            self._prepared.chats[system].files.fetch_weights()
        with showing_progress(len(adapters) + len(runs)) as progress:
            for job in adapters:
                self._train(job, progress)
            for system in systems:
                own = [job for job in runs if job.setting.system == system]
                with closing(self._start_engine(system, own)) as engine:
                    for job in own:
                        self._generate(job, engine, progress)

    def _adapter_of(self, run: RunJob) -> Adapter | None:
        if (job := run.adapter) is None:
            return None
        if job not in self._adapters:
            folder = self._store.folder("adapters", self.adapter_keys[job])
            self._adapters[job] = Adapter(folder, file_digest(folder / WEIGHTS))
        return self._adapters[job]

    def _run_inputs(self, job: RunJob) -> dict[str, Any]:
        adapter = self._adapter_of(job)
        return self._prepared.run_inputs(job, adapter.digest if adapter else None)

    def _train(self, job: AdapterJob, progress: JobProgress) -> None:
        # trl and peft take seconds to import, which a run with nothing to do should not pay.
        from .training import train_adapter
        from .weights import release_memory

        key = self.adapter_keys[job]
        if self._store.has("adapters", key):
            return progress.skip()
        encoder, started = self._prepared.encoders[job.setting], time.monotonic()
        with progress.job(f"train {job.id}") as update, self._store.writing("adapters", key) as out:
            settings = self._study.training
            measured = train_adapter(
                encoder.chat, encoder.examples(), settings, job.seed, out, update
            )
            measured["weights_sha256"] = file_digest(out / WEIGHTS)
            self._record(out, job, self._prepared.adapter_inputs(job), started, measured)
        release_memory()

    def _start_engine(self, system: str, jobs: list[RunJob]) -> Engine:
        chat, concurrency = self._prepared.chats[system], self._study.generation.concurrency
        if self._prepared.engine == "vllm":
            from .engines.vllm_engine import VllmEngine

            rank = self._study.training.rank if any(job.adapter for job in jobs) else None
            return VllmEngine(chat, concurrency, self._prepared.longest[system], rank)
        from .engines.transformers_engine import TransformersEngine

        return TransformersEngine(chat, concurrency)

    def _generate(self, job: RunJob, engine: Engine, progress: JobProgress) -> None:
        key = self.run_key(job)
        if self._store.has("runs", key):
            return progress.skip()
        encoder, started = self._prepared.encoders[job.setting], time.monotonic()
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
            "model": self._prepared.chats[job.setting.system].files.source,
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
