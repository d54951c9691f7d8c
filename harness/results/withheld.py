"""What stands in a pack for the outputs on a restricted corpus: their spans and counts."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import (
    BaseModel,
    PlainSerializer,
    TypeAdapter,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from ...analysis.data.runs import Outcome
from ...corpora import Span, SpanrefError
from ...corpora.model import Fragment
from ...scorers.counts import Counts
from ...scorers.fates import FATES, STAGES
from ..store.reading import Reading


def _stored(span: Span) -> list[Any]:
    confidence = [] if span.confidence is None else [span.confidence]
    return [*span, *([span.fragments] if span.has_gaps else []), *confidence]


def _restored(value: Any, read: ValidatorFunctionWrapHandler) -> Span:
    match value:
        case [_, _, _, *_, float(confidence)]:
            return _restored(value[:-1], read).with_confidence(confidence)
        case [int(), int(), str(label), fragments]:
            return Span.of(TypeAdapter(list[Fragment]).validate_python(fragments), label)
    return value if isinstance(value, Span) else read(value)


StoredSpan = Annotated[Span, WrapValidator(_restored), PlainSerializer(_stored)]


class Wordless(BaseModel):
    """A run's outputs on one corpus, as one reading found them. It has no word of them."""

    corpus: str
    reading: Reading
    spans: dict[str, list[StoredSpan]]
    figures: dict[str, Any]
    truncated: list[bool]
    outputs: list[int]  # Within a pack, documents with equal outputs have equal numbers.
    lenient_f1: float | None
    notices: list[str]
    counts: list[Counts] | None = None  # Of each document, where its spans cannot give them.

    def completing(self, of_spans: Outcome) -> Outcome:
        """The outcome of its spans, with what only the outputs could show."""
        counts = of_spans.counts if self.counts is None else np.array(self.counts)
        sums = [self.figures.get(count) for count in Counts._fields]
        if counts.shape != of_spans.counts.shape or counts.sum(0).tolist() != sums:
            raise SpanrefError("the spans of a restricted run do not give the counts beside them")
        arrays = {"truncated": np.array(self.truncated), "outputs": np.array(self.outputs)}
        arrays["counts"] = counts
        # A pack may be from before they were counted, and its spans alone would blame the model.
        unknown = {
            "fates": dict.fromkeys(FATES),
            "f1_lost": dict.fromkeys(STAGES),
            "inexpressible": None,
            "span_f1": of_spans.figures["span_f1"],
            "mentions_f1": None,
        }
        figures = unknown | self.figures
        return replace(
            of_spans, figures=figures, lenient_f1=self.lenient_f1, browsable=False, **arrays
        )


class WithheldRun(BaseModel):
    readings: list[Wordless]

    def read_as(self, corpus: str | None, reading: Reading) -> Wordless:
        for own in self.readings:
            if (own.corpus, own.reading) == (corpus, reading):
                return own
        if all(own.reading.protocol != reading.protocol for own in self.readings):
            raise SpanrefError(
                "the pack has no outputs on a restricted corpus, and no counts under "
                f"`{reading.protocol}`"
            )
        if all(own.reading.min_confidence != reading.min_confidence for own in self.readings):
            raise SpanrefError(
                "the pack has no outputs on a restricted corpus, so `min_confidence` cannot change"
            )
        grounders = ", ".join(dict.fromkeys(own.reading.grounder for own in self.readings))
        raise SpanrefError(
            f"the pack has no outputs on a restricted corpus, so {reading.format} cannot be read "
            f"there with {reading.grounder}. It has the spans of {grounders}."
        )
