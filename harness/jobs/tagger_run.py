"""A tagger's spans on one split. The trained tagger is not stored, only kept for its next split."""

import time
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from ...corpora import Document
from ...corpora.errors import prefixed
from ...corpora.jsonl import predictions_as_jsonl
from ...corpora.labels import check_spelling, plain_label
from ...corpora.model import labels_of
from ...corpora.text.sentences import sentences_of
from ...experiments.design.axes import INAPPLICABLE
from ...experiments.design.conditions import Condition
from ...experiments.design.sources import Source, where_trained
from ...experiments.planning.grid import Cell
from ...experiments.planning.runs import PlannedRun
from ...experiments.planning.suite import Suite, with_grids
from ...experiments.planning.task_data import TaskData
from ..models.hardware import release_memory
from ..progress import Update
from ..store.keys import digest
from ..store.store import Store
from ..store.workspace import Attempt
from ..taggers.base import TAGGERS, AnyTagger, Tag, Tagger, Text, tag_corpus, training_texts
from .span_run import SpanRun

# Raise it when a change to the code alters what a tagger produces from the same inputs.
_VERSION = 1

Kind = TypeVar("Kind", bound=AnyTagger)


@dataclass
class _Trained:
    tag: Tag
    seconds: float


@dataclass(frozen=True, eq=False)
class BaselineRun(SpanRun, Generic[Kind]):
    """What the runs of trained and of zero-shot taggers have in common."""

    source: Kind

    verb = "tag"
    to_save_memory = "or give the tagger a smaller `batch_size` or fewer documents"

    @property
    def served(self) -> dict[str, Any]:
        return {"engine": self.source.kind}

    def fetch(self) -> None:
        self.memo.get(("weights", self.source.model_dump_json()), self.source.fetch)

    @property
    def _documents(self) -> list[Document]:
        return self.data.splits[self.planned.at.split]

    def _tagger_inputs(self) -> dict[str, Any]:
        inputs = {"version": _VERSION, "tagger": self.source.inputs(), "precision": self.precision}
        code = TAGGERS.plugin_digest(self.source.kind)
        return inputs | {"seed": self.planned.seed} | ({"code": code} if code else {})


@dataclass(frozen=True, eq=False)
class TaggerRun(BaselineRun[Tagger]):
    @property
    def loads(self) -> Hashable:
        return self._trained_at, self.planned.seed

    @property
    def _trained_at(self) -> Condition:
        return where_trained(self.planned.at, self.planned.sources).replace(split=INAPPLICABLE)

    def _work_out_inputs(self) -> dict[str, Any]:
        at, taught = self.planned.at, self._trained_at.replace(system=INAPPLICABLE)
        inputs = self._tagger_inputs() | {
            **self._confidence_inputs(),
            "examples": self.memo.get(("tags", taught), self._training_digest),
            "documents": self.memo.get(("words", at.corpus), self._scored_digest),
        }
        is_own = self.planned.source_tasks == [at.task]
        return inputs if is_own else inputs | {"labels": sorted(self.data.labels)}

    def check(self) -> None:
        at = self.planned.at
        taught = _labels_taught(self.sources, at.training_size)
        what = f"labels of task {at.task!r} and of those that {at.system} is trained on"
        check_spelling(self.data.labels, taught, what, "Make them one with `rename`.")
        super().check()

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
        tagged = tag_corpus(loaded.tag, self._documents, attempt.note)
        recorded = self._recorded(self.source.model_name(), attempt)
        recorded["seconds"] = round(time.perf_counter() - started, 4)
        recorded["training_seconds"] = round(loaded.seconds, 4)
        recorded["illegal_transitions"] = tagged.illegal_transitions
        # Nothing asks a tagger for some labels only, so those of other tasks are dropped here.
        kept = {
            name: [
                span if self.study.confidence else span.with_confidence(None)
                for span in own
                if span.label in self.data.labels
            ]
            for name, own in tagged.spans.items()
        }
        if others := sum(map(len, tagged.spans.values())) - sum(map(len, kept.values())):
            recorded["other_labels"] = others
        self._store(predictions_as_jsonl(kept), recorded, store, attempt)

    def _texts(self) -> list[Text]:
        texts = []
        for source, data in self.sources.items():
            with prefixed(f"task {source.task!r}"):
                texts += training_texts(data.training(self.planned.at.training_size, source))
        return texts

    def _training_digest(self) -> str:
        return digest([[(s.words, s.spans) for s in text] for text in self._texts()])

    def _scored_digest(self) -> str:
        return digest(
            [
                (document.id, [(s.words, s.offsets) for s in sentences_of(document)])
                for document in self._documents
            ]
        )


def _labels_taught(sources: Mapping[Source, TaskData], size: str) -> tuple[str, ...]:
    return labels_of([d for source, data in sources.items() for d in data.training(size, source)])


def without_blind_taggers(
    suite: Suite, tasks: Mapping[str, Mapping[Cell, Mapping[str, TaskData]]]
) -> Suite:
    """A tagger takes no part in a task with none of the labels that it learns, where F1 is 0."""

    def is_blind(run: PlannedRun) -> bool:
        loaded = tasks[run.at.study][()]
        named = {run.at.task, *run.source_tasks}
        if not (isinstance(run.source, Tagger) and loaded.keys() >= named):
            return False
        taught = {plain_label(label) for task in run.source_tasks for label in loaded[task].labels}
        return taught.isdisjoint(map(plain_label, loaded[run.at.task].labels))

    if not (blind := frozenset(run.at for run in suite.runs if is_blind(run))):
        return suite
    reasons = dict.fromkeys(
        f"{at.system} trained on {at.trained_on} is left out of {at.task}, since it learns none of "
        "that task's labels."
        for at in (run.at for run in suite.runs)
        if at in blind
    )
    fewer = with_grids(suite, [replace(grid, left_out=blind) for grid in suite.grids])
    return replace(fewer, left_out=tuple(reasons))
