"""What a score is of: one stored run, read in one way, or a vote among several."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ...corpora import Document
from ...corpora.model import target_order
from ...formats.pipeline import Pipeline
from ...formats.registry import FORMATS
from ...grounders.registry import GROUNDERS
from ...scorers import Evaluation
from ...scorers.stages import evaluate_spans
from ..store.reading import Reading
from .withheld import Wordless


@dataclass(frozen=True)
class Output:
    path: Path
    digest: str | None
    reading: Reading

    @property
    def outputs(self) -> tuple["Output", ...]:
        return (self,)

    @property
    def how(self) -> object:
        """Tells it from other ways of scoring the same run."""
        return asdict(self.reading)

    @property
    def pipeline(self) -> Pipeline | None:
        return self.reading.pipeline

    @property
    def is_built_in(self) -> bool:
        if not (pipeline := self.pipeline):
            return True
        fmt, grounder = pipeline.fmt, pipeline.grounder
        return not (FORMATS.plugin_digest(fmt.name) or GROUNDERS.plugin_digest(grounder.name))

    def evaluate(self, documents: Sequence[Document]) -> Evaluation:
        return self.reading.evaluate(self.path, documents)


@dataclass(frozen=True)
class WithheldOutput(Output):
    """A run of which a pack has only the spans and counts."""

    kept: Wordless = field(compare=False)

    @property
    def pipeline(self) -> None:
        return None

    def evaluate(self, documents: Sequence[Document]) -> Evaluation:
        reading = self.reading
        return evaluate_spans(documents, self.kept.spans, reading.protocol, reading.min_confidence)


@dataclass(frozen=True)
class Ballot:
    """A vote among runs.

    Each of the `outputs` has one vote for a span, however often it names it. A span's confidence
    is its share of them.
    """

    outputs: tuple[Output, ...]
    at_least: int

    pipeline = None

    @property
    def how(self) -> object:
        return [self.at_least, [(output.digest, output.how) for output in self.outputs]]

    def evaluate(self, documents: Sequence[Document]) -> Evaluation:
        votes = {document.id: Counter() for document in documents}
        for output in self.outputs:
            for trace in output.evaluate(documents).traces:
                votes[trace.id].update(trace.spans)
        agreed = {
            name: target_order(
                span.with_confidence(count / len(self.outputs))
                for span, count in counts.items()
                if count >= self.at_least
            )
            for name, counts in votes.items()
        }
        return evaluate_spans(documents, agreed, self.outputs[0].reading.protocol)
