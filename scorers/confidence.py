"""A candidate's confidence, from the tokens that decided it, and the threshold on it."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from operator import itemgetter

from ..corpora import Span
from ..corpora.parsing.logprobs import Logprobs
from ..grounders import Candidate

_DIGITS = 6


def is_doubted(confidence: float | None, min_confidence: float | None) -> bool:
    return confidence is not None and min_confidence is not None and confidence < min_confidence


def parted(spans: Iterable[Span], min_confidence: float | None) -> tuple[list[Span], list[Span]]:
    """Those that are kept, and those that are under the threshold."""
    kept, doubted = [], []
    for span in spans:
        (doubted if is_doubted(span.confidence, min_confidence) else kept).append(span)
    return kept, doubted


def confidence_of(candidate: Candidate, tokens: Logprobs) -> float | None:
    """The product of the probabilities of the tokens that touch its `position_in_output`."""
    deciding = {
        number
        for start, end in candidate.position_in_output
        for number in range(
            bisect_right(tokens, start, key=itemgetter(1)),
            bisect_left(tokens, end, key=itemgetter(0)),
        )
    }
    if not deciding:
        return None
    return round(math.exp(math.fsum(tokens[number][2] for number in deciding)), _DIGITS)
