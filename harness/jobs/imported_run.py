"""Generations made elsewhere, checked against the study's queries."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ...corpora.errors import prefixed
from ...experiments.design.axes import IMPORTED
from ...experiments.settings.imports import ImportedGenerations
from ...scorers import Generation
from ...scorers.generations import (
    pair_with_queries,
    read_generations,
    warn_if_labels_are_unnamed,
    with_known_ids,
)
from ..engines import Completion
from ..progress import Update
from ..store.keys import digest
from ..store.store import Adapter, Store
from ..store.workspace import Attempt
from .generated_run import GeneratedRun


@dataclass(frozen=True, eq=False)
class ImportedRun(GeneratedRun):
    source: ImportedGenerations

    verb = "import"

    @property
    def served(self) -> dict[str, Any]:
        return {"engine": IMPORTED}

    def _work_out_inputs(self) -> dict[str, Any]:
        places = [(query.document_id, n, query.start, query.end) for query, n in self.numbered]
        # Stored keys have two counts of tokens here, which an import never knows.
        answers = [(done.text, done.finish_reason, None, None) for done in self._completions]
        generations = digest([places, answers])
        return {**self.served, "model": self.source.system, "generations": generations}

    def do(self, loaded: None, store: Store, attempt: Attempt) -> None:
        recorded = self._recorded_import(self.source.system, attempt)
        self._store(self.complete(loaded, attempt.note, None, None), recorded, store, attempt)

    def complete(
        self, loaded: None, update: Update, adapter: Adapter | None, kept: Path | None
    ) -> list[Completion]:
        update(len(self._completions), len(self._completions))
        return self._completions

    @cached_property
    def _completions(self) -> list[Completion]:
        path, at = self.source.path, self.planned.at
        generations = read_generations(path, self.source.fields.model_dump())
        queries = {doc.id: self.questions.queries(doc) for doc in self.data.splits[at.split]}
        if self.study.tasks[at.task].most(at.split):
            named = with_known_ids(generations, queries)
            generations = [generation for generation in named if generation.id in queries]
        warn_if_labels_are_unnamed(path, generations, self.questions.fmt, self.data.labels)
        with prefixed(str(path)):
            paired = pair_with_queries(queries, generations, self.questions.fmt)
            answers = [generation for pairs in paired.values() for _, generation in pairs]
            self._check_failures(answers)
        return [Completion(answer.output, answer.finish_reason) for answer in answers]

    def generations(self, completions: Sequence[Completion]) -> list[Generation]:
        """The key does not cover the labels, so the stored answers go by their position alone."""
        return [replace(item, label=None) for item in super().generations(completions)]
