"""Regime names: fine-tuned, or a number of examples such as zero-shot, three-shot or 12-shot."""

import re

from ...corpora.errors import SpanrefError, unknown
from .axes import FINE_TUNED

_NAMED = [f"{number}-shot" for number in ("zero", "one", "two", "three", "four", "five")]


def shots(regime: str) -> int:
    if regime == FINE_TUNED:
        return 0
    if regime in _NAMED:
        return _NAMED.index(regime)
    if match := re.fullmatch(r"([0-9]{1,4})-shot", regime):
        return int(match[1])
    raise SpanrefError(unknown("regime", regime, [FINE_TUNED, *_NAMED, "N-shot"]))


def canonical_regime(regime: str) -> str:
    count = shots(regime)
    if regime == FINE_TUNED:
        return regime
    return _NAMED[count] if count < len(_NAMED) else f"{count}-shot"
