"""The spans that a tagger with no training set finds on one split."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from ...corpora import Document, Span, SpanrefError
from ...corpora.errors import prefixed
from ...corpora.jsonl import predictions_as_jsonl
from ...corpora.model import distinct_spans
from ..models.hardware import release_memory
from ..store.keys import digest
from ..store.store import Store
from ..store.workspace import Attempt
from ..taggers.base import Found, ZeroShotTagger
from .tagger_run import BaselineRun


@dataclass(frozen=True, eq=False)
class ZeroShotRun(BaselineRun[ZeroShotTagger]):
    def _work_out_inputs(self) -> dict[str, Any]:
        return self._tagger_inputs() | {
            "labels": [*self.data.definitions.items()],
            "documents": digest([(document.id, document.text) for document in self._documents]),
        }

    def do(self, loaded: None, store: Store, attempt: Attempt) -> None:
        attempt.runs_in(self.source.environment())
        texts = [document.text for document in self._documents]
        found = [*self.source.find(texts, dict(self.data.definitions), attempt.note)]
        if self.needs_device:
            release_memory()
        with prefixed(f"the tagger {self.source.name!r}"):
            if len(found) != len(texts):
                raise SpanrefError(f"it was given {len(texts)} texts, and answered {len(found)}")
            pairs = zip(self._documents, found, strict=True)
            spans = {document.id: self._spans(document, own) for document, own in pairs}
        recorded = self._recorded(self.source.model_name(), attempt)
        self._store(predictions_as_jsonl(spans), recorded, store, attempt)

    def _spans(self, document: Document, found: Iterable[Found]) -> list[Span]:
        """A span that is found twice keeps its higher score."""
        spans = []
        for item in found:
            if not self._is_a_span(item, document.text):
                raise SpanrefError(
                    f"document {document.id!r}: expected a start and an end within its text, one "
                    "of the task's labels, and a score"
                )
            start, end, label, score = item
            spans.append(Span(int(start), int(end), label).with_confidence(float(score)))
        return sorted(distinct_spans(spans))

    def _is_a_span(self, item: object, text: str) -> bool:
        match item:
            case (Integral() as start, Integral() as end, str(label), Real() as score):
                is_inside = 0 <= int(start) < int(end) <= len(text)
                return is_inside and label in self.data.labels and math.isfinite(score)
        return False
