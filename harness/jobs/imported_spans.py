"""Any tagger's predictions, checked against the study's documents."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ...corpora import Span, SpanrefError
from ...corpora.errors import listing
from ...corpora.labels import count_other_labels
from ...corpora.reading import read_predictions
from ...experiments.design.axes import IMPORTED
from ...experiments.settings.imports import ImportedSpans
from ..store.keys import digest
from ..store.store import Store
from ..store.workspace import Attempt
from .span_run import SpanRun


@dataclass(frozen=True, eq=False)
class ImportedSpansRun(SpanRun):
    source: ImportedSpans

    verb = "import"

    @property
    def served(self) -> dict[str, Any]:
        return {"engine": IMPORTED}

    def _work_out_inputs(self) -> dict[str, Any]:
        return {**self.served, "model": self.source.system, "predictions": digest(self._spans)}

    def do(self, loaded: None, store: Store, attempt: Attempt) -> None:
        recorded = self._recorded_import(self.source.system, attempt)
        self._store(self._spans, recorded, store, attempt)

    @cached_property
    def _spans(self) -> dict[str, list[Span]]:
        """Those of the task's labels, on the documents that the study scores."""
        file, at, labels = self.source.predictions, self.planned.at, self.data.labels
        task, predicted = self.study.tasks[at.task], self._read()
        found = {span.label for spans in predicted.values() for span in spans}
        if found and not found & set(labels):
            raise SpanrefError(
                f"{file.path}: none of its labels, {listing(sorted(found))}, is among the task's, "
                f"{listing(labels)}. Give it a `rename`."
            )
        count_other_labels(file.path, predicted.values(), labels, chosen=bool(task.labels))
        return {
            document.id: sorted(span for span in predicted[document.id] if span.label in labels)
            for document in self.data.splits[at.split]
        }

    def _read(self) -> dict[str, list[Span]]:
        file, at = self.source.predictions, self.planned.at
        task = self.study.tasks[at.task]
        predicted = read_predictions(
            file.path,
            self.data.unsampled[at.split],
            ignore_unknown=task.protocol_of(at.split) == "official",
            layout=replace(file.layout, rename=self.source.rename),
        )
        # A tagger that learned from the corpus as it comes has the labels that the task renames.
        renamed = task.external.get(at.split, task).rename
        names = {old: new for old, new in renamed.items() if old not in self.data.labels}
        return {
            name: [span._replace(label=names.get(span.label, span.label)) for span in spans]
            for name, spans in predicted.spans.items()
        }
