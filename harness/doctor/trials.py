"""The hardest of a study's jobs, cut short. They leave what they measured in a scratch store."""

import json
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

from ...corpora import SpanrefError
from ..engines import Completion, Engine
from ..engines.answers import Answers
from ..engines.base import Requests
from ..jobs.adapter import AdapterJob
from ..jobs.local_run import LocalRun
from ..jobs.rehearsal import Rehearsal
from ..libraries import with_torch
from ..models import hardware
from ..models.layers import linear_layers
from ..store.keys import file_digest
from ..store.records import WEIGHTS
from ..store.store import Adapter, Store
from ..store.workspace import Attempt

_STEPS = 4
# The operations that two cores do in some minutes. A large model takes fewer steps there.
_MOST_WORK_ON_A_CPU = 3 * 10**13
# High enough that so few steps change what the model writes.
_LEARNING_RATE, _FOR_SGD = 2e-3, 1.0
# A whole batch of long documents would take a CPU many minutes.
_MOST_TOKENS_ON_A_CPU = 2048
_TOKENS_WRITTEN = 32


def measured(trial: Rehearsal, store: Store) -> dict[str, Any]:
    return json.loads(_folder(trial, store).with_suffix(".json").read_bytes())


class TrainingTrial(Rehearsal[AdapterJob]):
    verb = "train"
    to_save_memory = AdapterJob.to_save_memory

    def do(self, loaded: None, store: Store, attempt: Attempt) -> None:
        training = self.study.training
        longest = sorted(self.real.examples(), key=lambda example: -example.length)
        batch = longest[: _how_many([example.length for example in longest], training.batch_size)]
        rate = _FOR_SGD if training.optimiser == "sgd" else _LEARNING_RATE
        tokens = sum(example.length for example in batch)
        steps = _steps(self.real, tokens)
        brief = {"epochs": steps, "learning_rate": rate, "warmup": 0, "keep": "last"}
        settings = training.model_copy(update=brief | {"schedule": "constant_with_warmup"})
        given = self.real.chat, batch, settings, self.precision, self.planned.seed
        try:
            train = with_torch(".training.trainer").train_adapter
            started = time.perf_counter()
            found = train(*given, _folder(self, store), attempt.note)
            start = time.perf_counter() - started - sum(found["step_seconds"])
            peak = with_torch("torch").cuda.max_memory_reserved() if hardware.gpu_count() else None
        finally:
            hardware.release_memory()
        a_step = median(found["step_seconds"])  # The first can take several times as long.
        figures = {"steps": steps, "training": tokens / a_step, "peak": peak or _process_peak()}
        spared = self.real.spared_tokens(len(batch), self.real.shared_tokens(batch))
        figures["a_token"] = a_step / (tokens - spared)
        _keep(self, store, longest=batch[0].length, start=start, **figures)

    def adapter(self, store: Store) -> Adapter:
        return Adapter(_folder(self, store), file_digest(_folder(self, store) / WEIGHTS))


@dataclass(frozen=True, eq=False)
class ServingTrial(Rehearsal[LocalRun]):
    adapter: Adapter | None = None

    verb = "generate with"

    def do(self, loaded: Engine, store: Store, attempt: Attempt) -> None:
        run = self.real
        prompts, grammars = run.encoder.prompts(run.planned), run.encoder.grammars(run.planned)
        order = sorted(range(len(prompts)), key=lambda number: -len(prompts[number]))
        at_once = min(self.study.generation.concurrency, max(1, len(order) // 2))
        count = _how_many([len(prompts[number]) for number in order], at_once)
        # Two batches, since an engine may remember the prompts that it has read.
        longest, others = order[:count], order[count : 2 * count] or order[:count]

        def ask(numbers: Sequence[int], limit: int, adapter: Adapter | None) -> list[Completion]:
            within = grammars and [grammars[number] for number in numbers]
            requests = Requests([prompts[number] for number in numbers], limit, adapter, within)
            return Answers(len(numbers)).collect(loaded.generate(requests))

        limit = min(_TOKENS_WRITTEN, run.encoder.limit)
        ask(order[-1:], 1, self.adapter)  # It loads the adapter, and compiles what is needed.
        started = time.perf_counter()
        ask(others, 1, self.adapter)
        read = time.perf_counter()
        answers = ask(longest, limit, self.adapter)
        seconds = time.perf_counter() - read
        if self.adapter and loaded.probe(run.hello, self.adapter) == loaded.probe(run.hello, None):
            raise SpanrefError(
                f"the engine {run.engine} answers the same with the adapter as without it, so it "
                "seems to ignore adapters. Try another `generation.engine`."
            )
        reading = sum(len(prompts[number]) for number in others) / (read - started)
        to_read = sum(len(prompts[number]) for number in longest) / reading
        written = sum(answer.tokens or limit for answer in answers)
        # Noise can make the reading seem to take all the time.
        writing = written / max(seconds - to_read, seconds / 10)
        figures = {"prompts": reading, "output": writing, "at_once": count, "peak": _held()}
        figures["start"] = attempt.loading_seconds
        _keep(self, store, longest=len(prompts[order[0]]), room=loaded.cached_tokens, **figures)


def _steps(job: AdapterJob, tokens: int) -> int:
    if hardware.gpu_count():
        return _STEPS
    weights = sum(layer.inputs * layer.outputs for layer in linear_layers(job.chat.files))
    return max(1, min(_STEPS, _MOST_WORK_ON_A_CPU // (4 * weights * tokens)))


def _how_many(lengths: Sequence[int], most: int) -> int:
    count = min(most, len(lengths))
    while count > 1 and not hardware.gpu_count() and sum(lengths[:count]) > _MOST_TOKENS_ON_A_CPU:
        count -= 1
    return count


def _held() -> int:
    """vLLM works in a process of its own, so the device itself is asked."""
    if not hardware.gpu_count():
        return _process_peak()
    free, total = with_torch("torch").cuda.mem_get_info()
    return total - free


def _process_peak() -> int:
    resource = import_module("resource")  # Windows lacks it, and every command imports this file.
    unit = 1 if sys.platform == "darwin" else 1024
    return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _folder(trial: Rehearsal, store: Store) -> Path:
    return store.root / trial.key


def _keep(trial: Rehearsal, store: Store, **figures: Any) -> None:
    figures["hardware"] = hardware.environment()["hardware"]
    _folder(trial, store).with_suffix(".json").write_text(json.dumps(figures))
