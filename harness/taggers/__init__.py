"""Baselines that give each token a tag."""

from ...experiments.baselines import Baseline, CrfSettings, EncoderSettings
from ..libraries import set_up_libraries
from .base import Tagger
from .gazetteer_tagger import Gazetteer


def make_tagger(baseline: Baseline) -> Tagger:
    """Loads no weights. The libraries are imported late, because only one kind needs each."""
    if isinstance(baseline, CrfSettings):
        from .crf_tagger import Crf

        return Crf(baseline)
    if isinstance(baseline, EncoderSettings):
        set_up_libraries(training=False)
        from .token_classifier import TokenClassifier

        return TokenClassifier(baseline)
    return Gazetteer()
