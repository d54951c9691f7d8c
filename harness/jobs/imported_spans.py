"""Any tagger's predictions, checked against the study's documents."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ...corpora import Span, SpanrefError
from ...corpora.errors import listing
from ...corpora.jsonl import predictions_as_jsonl
from ...corpora.labels import count_other_labels
from ...corpora.predictions import read_predictions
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
        inputs = {**self.served, "model": self.source.system, "predictions": digest(self._spans)}
        scores = [span.confidence for spans in self._spans.values() for span in spans]
        return inputs | {"confidences": digest(scores)} if {*scores} - {None} else inputs

    def do(self, loaded: None, store: Store, attempt: Attempt) -> None:
        recorded = self._recorded_import(self.source.system, attempt)
        self._store(predictions_as_jsonl(self._spans), recorded, store, attempt)

    @property
    def label_facts(self) -> dict[str, Any]:
        found = (span for spans in self._read.values() for span in spans)
        return {"other_labels": sum(span.label not in self.data.labels for span in found)}

    @cached_property
    def _spans(self) -> dict[str, list[Span]]:
        """Those of the task's labels."""
        path, labels = self.source.predictions.path, self.data.labels
        listed = bool(self.study.tasks[self.planned.at.task].labels)
        count_other_labels(path, self._read.values(), labels, chosen=listed)
        return {
            name: sorted(span for span in spans if span.label in labels)
            for name, spans in self._read.items()
        }

    @cached_property
    def _read(self) -> dict[str, list[Span]]:
        """On the documents that the study scores."""
        file, at, data = self.source.predictions, self.planned.at, self.data
        predicted = read_predictions(
            file.path,
            data.unsampled[at.split],
            ignore_unknown=self.study.tasks[at.task].protocol_of(at.split) == "official",
            layout=replace(
                file.layout,
                rename=self.source.rename,
                inherited=data.renaming[at.split],
                discontinuous=data.gaps.get(at.split) or "keep",
            ),
            whole=True,
        ).spans
        found = {span.label for spans in predicted.values() for span in spans}
        if found and not found & set(data.labels):
            raise SpanrefError(
                f"{file.path}: none of its labels, {listing(sorted(found))}, is among the task's, "
                f"{listing(data.labels)}. Give it a `rename`."
            )
        return {document.id: predicted[document.id] for document in data.splits[at.split]}
