"""A tagger's spans on one split. The trained tagger is not stored, only kept for its next split."""

import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ...corpora.errors import prefixed
from ...corpora.text.sentences import sentences_of
from ...experiments.design.axes import INAPPLICABLE
from ..models.hardware import release_memory
from ..progress import Update
from ..store.keys import digest
from ..store.store import Store
from ..store.workspace import Attempt
from ..taggers.base import TAGGERS, Tag, Tagger, Text, tag_corpus, training_texts
from .span_run import SpanRun

# Raise it when a change to the code alters what a tagger produces from the same inputs.
_VERSION = 1


@dataclass
class _Trained:
    tag: Tag
    seconds: float


@dataclass(frozen=True, eq=False)
class TaggerRun(SpanRun):
    source: Tagger

    verb = "tag"
    to_save_memory = "or give the tagger a smaller `batch_size` or fewer documents"

    @property
    def loads(self) -> Hashable:
        return self.planned.at.replace(split=INAPPLICABLE), self.planned.seed

    @property
    def served(self) -> dict[str, Any]:
        return {"engine": self.source.kind}

    def _work_out_inputs(self) -> dict[str, Any]:
        at = self.planned.at
        taught = at.replace(split=INAPPLICABLE, system=INAPPLICABLE)
        inputs = {
            "version": _VERSION,
            "tagger": self.source.inputs(),
            "precision": self.precision,
            "seed": self.planned.seed,
            "examples": self.memo.get(("tags", taught), self._training_digest),
            "documents": self.memo.get(("words", at.corpus), self._scored_digest),
        }
        if code := TAGGERS.plugin_digest(self.source.kind):
            inputs["code"] = code
        return inputs

    def fetch(self) -> None:
        self.memo.get(("weights", self.source.model_dump_json()), self.source.fetch)

    @contextmanager
    def load(self, update: Update) -> Iterator[_Trained]:
        started = time.perf_counter()
        trained = _Trained(self.source.train(self._texts(), self.planned.seed, update), 0)
        trained.seconds = time.perf_counter() - started
        yield trained
        del trained.tag
        if self.needs_device:
            release_memory()

    def do(self, loaded: _Trained, store: Store, attempt: Attempt) -> None:
        attempt.runs_in(self.source.environment())
        started = time.perf_counter()
        tagged = tag_corpus(loaded.tag, self.data.splits[self.planned.at.split], attempt.note)
        recorded = self._recorded(self.source.model_name(), attempt)
        recorded["seconds"] = round(time.perf_counter() - started, 4)
        recorded["training_seconds"] = round(loaded.seconds, 4)
        recorded["illegal_transitions"] = tagged.illegal_transitions
        self._store(tagged.spans, recorded, store, attempt)

    def _texts(self) -> list[Text]:
        with prefixed(f"task {self.planned.at.task!r}"):
            return training_texts(self.data.training(self.planned.at.training_size))

    def _training_digest(self) -> str:
        return digest([[(s.words, s.spans) for s in text] for text in self._texts()])

    def _scored_digest(self) -> str:
        return digest(
            [
                (document.id, [(s.words, s.offsets) for s in sentences_of(document)])
                for document in self.data.splits[self.planned.at.split]
            ]
        )
