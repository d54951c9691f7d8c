"""What stands in a pack for the outputs on a restricted corpus: their spans and counts."""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import BaseModel

from ...analysis.data.runs import Outcome
from ...corpora import Span, SpanrefError
from ...scorers.fates import FATES, STAGES
from ..store.reading import Reading


class Wordless(BaseModel):
    """A run's outputs on one corpus, as one reading found them. It has no word of them."""

    corpus: str
    reading: Reading
    spans: dict[str, list[Span]]
    figures: dict[str, Any]
    truncated: list[bool]
    outputs: list[int]  # Within a pack, documents with equal outputs have equal numbers.
    lenient_f1: float | None
    notices: list[str]

    def completing(self, of_spans: Outcome) -> Outcome:
        """The outcome of its spans, with what only the outputs could show."""
        if any(of_spans.figures[count] != self.figures.get(count) for count in ("tp", "fp", "fn")):
            raise SpanrefError("the spans of a restricted run do not give the counts beside them")
        arrays = {"truncated": np.array(self.truncated), "outputs": np.array(self.outputs)}
        # A pack may be from before they were counted, and its spans alone would blame the model.
        unknown = {
            "fates": dict.fromkeys(FATES),
            "f1_lost": dict.fromkeys(STAGES),
            "inexpressible": None,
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
        grounders = ", ".join(dict.fromkeys(own.reading.grounder for own in self.readings))
        raise SpanrefError(
            f"the pack has no outputs on a restricted corpus, so {reading.format} cannot be read "
            f"there with {reading.grounder}. It has the spans of {grounders}."
        )
