"""Scoring a stored run's output."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ...corpora import Document
from ...corpora.model import Discontinuous
from ...corpora.predictions import read_predictions
from ...experiments.design.axes import INAPPLICABLE
from ...experiments.design.conditions import Condition
from ...experiments.settings.schema import Study
from ...formats import get_format
from ...formats.pipeline import Pipeline, pipeline_for
from ...scorers import Evaluation, Score
from ...scorers.counts import Protocol
from ...scorers.generations import stored_generations
from ...scorers.stages import evaluate_generations, evaluate_gold, evaluate_spans
from .records import PREDICTIONS
from .store import OUR_LAYOUT


@dataclass(frozen=True)
class Reading:
    """All that decides a score, besides the output and its documents."""

    format: str
    grounder: str
    labels: tuple[str, ...]
    protocol: Protocol
    window: int | None
    rename: tuple[tuple[str, str], ...] = ()
    gaps: Discontinuous | None = None
    min_confidence: float | None = None

    @classmethod
    def of(
        cls,
        study: Study,
        at: Condition,
        labels: Sequence[str],
        gaps: Discontinuous | None,
        rename: Mapping[str, str] | None = None,
    ) -> Self:
        task = study.tasks[at.task]
        protocol = task.protocol_of(at.split)
        read = tuple(labels), protocol, task.window, tuple((rename or {}).items())
        return cls(study.variant(at.format), at.grounder, *read, gaps, study.min_confidence)

    @property
    def pipeline(self) -> Pipeline | None:
        if self.format == INAPPLICABLE:
            return None
        return pipeline_for(get_format(self.format), self.grounder, self.rename, self.gaps)

    def evaluate(self, output: Path, documents: Sequence[Document]) -> Evaluation:
        if output.name == PREDICTIONS:
            spans = read_predictions(output, [*documents], layout=OUR_LAYOUT).spans
            return evaluate_spans(documents, spans, self.protocol, self.min_confidence)
        return evaluate_generations(
            documents,
            stored_generations(output),
            **self._arguments(),
            rename=self.rename,
            gaps=self.gaps,
            min_confidence=self.min_confidence,
        )

    def ceiling(self, documents: Sequence[Document], constraint: str) -> Score:
        return evaluate_gold(documents, **self._arguments(), constraint=constraint).score

    def _arguments(self) -> dict[str, Any]:
        named = {key: getattr(self, key) for key in ("labels", "grounder", "protocol", "window")}
        return {"fmt": get_format(self.format), **named}
