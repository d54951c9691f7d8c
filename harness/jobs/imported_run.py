"""Generations made elsewhere, checked against the study's queries."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ...corpora.errors import prefixed
from ...corpora.model import keep_labels
from ...corpora.parsing.replies import Usage
from ...experiments.design.axes import IMPORTED
from ...experiments.settings.imports import ImportedGenerations
from ...scorers import Generation
from ...scorers.generations import pair_with_queries
from ...scorers.imported import Imported, imported_generations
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
        # Stored keys have two counts of tokens here, which an import need not know.
        answers = [(done.text, done.finish_reason, None, None) for done in self._completions]
        logprobs = [done.logprobs for done in self._completions]
        generations = digest([places, answers, *([logprobs] if any(logprobs) else [])])
        return {**self.served, "model": self.source.system, "generations": generations}

    def do(self, loaded: None, store: Store, attempt: Attempt) -> None:
        recorded = self._recorded_import(self.source.system, attempt)
        self._store(self.complete(loaded, attempt.note, None, None), recorded, store, attempt)

    def complete(
        self, loaded: None, update: Update, adapter: Adapter | None, kept: Path | None
    ) -> list[Completion]:
        update(len(self._completions), len(self._completions))
        return self._completions

    @property
    def label_facts(self) -> dict[str, Any]:
        return {"rename": self._read.rename} if self._read.rename else {}

    @cached_property
    def _read(self) -> Imported:
        split = self.planned.at.split
        layout = replace(self.source.layout, inherited=self.data.renaming[split])
        corpus = keep_labels(self.data.unsampled[split], self.data.labels)
        asked = self.questions.fmt, self.data.labels, self.questions.window
        return imported_generations(self.source.path, corpus, *asked, layout)

    @cached_property
    def _completions(self) -> list[Completion]:
        at, generations = self.planned.at, self._read.generations
        queries = {doc.id: self.questions.queries(doc) for doc in self.data.splits[at.split]}
        if self.study.tasks[at.task].most(at.split):
            generations = [generation for generation in generations if generation.id in queries]
        with prefixed(str(self.source.path)):
            paired = pair_with_queries(queries, generations, self.questions.fmt)
            answers = [generation for pairs in paired.values() for _, generation in pairs]
            self._check_failures(answers)
        # A request that failed used no token, which must not make the others' sum unknown.
        unused = Usage(0, 0) if any(answer.usage.output for answer in answers) else Usage()
        counted = [unused if a.failed and a.usage == Usage() else a.usage for a in answers]
        return [
            Completion(
                a.output,
                a.finish_reason,
                used.output,
                used.prompt,
                None,
                used.reasoning,
                a.logprobs,
            )
            for a, used in zip(answers, counted, strict=True)
        ]

    def generations(self, completions: Sequence[Completion]) -> list[Generation]:
        """The key does not cover the labels, so the stored answers go by their position alone."""
        return [replace(item, label=None) for item in super().generations(completions)]
