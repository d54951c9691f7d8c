"""One part's baselines: each job trains a tagger, and stores its spans for one split."""

import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Any

from ...corpora import Document, SpanrefError
from ...corpora.jsonl import predictions_as_jsonl
from ...corpora.sentences import sentences_of
from ...experiments.baselines import EncoderSettings
from ...experiments.jobs import RunJob
from ...experiments.schema import Study
from ...experiments.tasks import TaskData
from ..scheduling.executor import Update, Work
from ..store.keys import digest, file_digest
from ..store.records import write_record
from ..store.store import PREDICTIONS, Store, key_of, write_atomically
from ..store.workspace import Attempt
from ..taggers import make_tagger
from ..taggers.base import Tag, tag_corpus, training_texts

# Raise it when a change to the code alters what a tagger produces from the same inputs.
_TAGGING_VERSION = 1


def tagging_executors(
    study: Study,
    runs: Sequence[RunJob],
    tasks: Mapping[str, TaskData],
    store: Store,
    precision: str | None = None,
) -> list["TaggingExecutor"]:
    """One for the encoders, which need a device, and one for the rest."""
    groups: dict[bool, list[RunJob]] = {}
    for run in (run for run in runs if run.is_tagger):
        groups.setdefault(_is_encoder(study, run), []).append(run)
    return [TaggingExecutor(study, own, tasks, store, precision) for own in groups.values()]


def _is_encoder(study: Study, run: RunJob) -> bool:
    return isinstance(study.baseline(run.setting.system), EncoderSettings)


class TaggingExecutor:
    """A trained tagger is not stored. It is kept for as long as the next job can use it."""

    def __init__(
        self,
        study: Study,
        runs: Sequence[RunJob],
        tasks: Mapping[str, TaskData],
        store: Store,
        precision: str | None = None,
    ) -> None:
        self.study, self.runs, self.tasks, self._store = study, runs, tasks, store
        self.needs_device, self.precision = _is_encoder(study, runs[0]), None
        systems = dict.fromkeys(run.setting.system for run in runs)
        self._taggers = {name: make_tagger(study.baseline(name)) for name in systems}
        if self.needs_device:
            from ..models import hardware

            self.precision = precision or hardware.precision()
        taught, shown = cache(self._training_digest), cache(self._scored_digest)
        self._inputs = {
            run: {
                "version": _TAGGING_VERSION,
                "tagger": self._taggers[run.setting.system].inputs(),
                "precision": self.precision,
                "seed": run.seed,
                "examples": taught(run.setting.task, run.setting.training_size),
                "documents": shown(run.setting.task, run.split),
            }
            for run in runs
        }
        self._trained: tuple[object, Tag, float] | None = None

    def engines(self) -> set[str]:
        return {inputs["tagger"]["kind"] for inputs in self._inputs.values()}

    def work(self) -> Iterator[Work]:
        for job, inputs in self._inputs.items():
            key = key_of(inputs)
            yield Work(self, job, "tag", key, partial(self._store.has, "runs", key))

    def stored(self) -> dict[RunJob, dict[str, Any]]:
        return {
            work.job: work.manifest_entry(self._inputs[work.job]["tagger"]["kind"])
            for work in self.work()
        }

    def fetch(self, jobs: Sequence[RunJob]) -> None:
        for system in {job.setting.system for job in jobs}:
            self._taggers[system].fetch()

    def close(self) -> None:
        trained, self._trained = bool(self._trained), None
        if trained and self.needs_device:
            from ..models.weights import release_memory

            release_memory()

    def do(self, job: RunJob, attempt: Attempt, update: Update) -> None:
        setting, inputs = job.setting, self._inputs[job]
        tagger, data = self._taggers[setting.system], self.tasks[setting.task]
        attempt.runs_in(tagger.environment())
        if not self._trained or self._trained[0] != (setting, job.seed):
            self.close()
            started, documents = time.perf_counter(), data.training(setting.training_size)
            tag = tagger.train(training_texts(documents), job.seed, update)
            self._trained = (setting, job.seed), tag, time.perf_counter() - started
        _, tag, training_seconds = self._trained
        started = time.perf_counter()
        tagged = tag_corpus(tag, data.splits[job.split], update)
        measured = {
            "seconds": round(time.perf_counter() - started, 4),
            "training_seconds": round(training_seconds, 4),
            "illegal_transitions": tagged.illegal_transitions,
        }
        baseline = self.study.baseline(setting.system)
        model = baseline.model if isinstance(baseline, EncoderSettings) else baseline.kind
        with self._store.writing("runs", key_of(inputs), attempt.folder) as out:
            write_atomically(out / PREDICTIONS, predictions_as_jsonl(tagged.spans))
            measured["predictions_sha256"] = file_digest(out / PREDICTIONS)
            write_record(out, job.id, model, inputs, attempt.facts() | measured)

    def _training_digest(self, task: str, size: str) -> str:
        try:
            texts = training_texts(self.tasks[task].training(size))
        except SpanrefError as error:
            raise SpanrefError(f"task {task!r}: {error}") from None
        return digest([[(own.words, own.spans) for own in text] for text in texts])

    def _scored_digest(self, task: str, split: str) -> str:
        def seen(document: Document) -> object:
            return document.id, [(own.words, own.offsets) for own in sentences_of(document)]

        return digest([*map(seen, self.tasks[task].splits[split])])
