"""A linear-chain CRF over features of each word and its neighbours."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sklearn_crfsuite import CRF

from ...corpora.tags import encode_tags
from ...experiments.baselines import CrfSettings
from ..scheduling.executor import Update
from ..store.records import cpu_environment
from .base import Tag, Text
from .gazetteer_tagger import Phrases

_NEIGHBOURS = (-2, -1, 1, 2)
_FOLDS = 5


def shape(word: str) -> str:
    return "".join(
        "X" if c.isupper() else "x" if c.isalpha() else "9" if c.isdigit() else c for c in word
    )


def short_shape(word: str) -> str:
    return re.sub(r"(.)\1+", r"\1", shape(word))


def features(words: Sequence[str], groups: Collection[str], phrases: Phrases) -> list[list[str]]:
    """Leaving a group out also removes it from the neighbours' features."""
    found = [["bias", *_own(word, groups)] for word in words]
    if "context" in groups:
        shown = [[*_as_neighbour(word, groups)] for word in words]
        for at, own in enumerate(found):
            for step in _NEIGHBOURS:
                theirs = shown[at + step] if 0 <= at + step < len(words) else ["edge"]
                own += [f"{step:+d} {feature}" for feature in theirs]
    if "gazetteer" in groups:
        for own, tag in zip(found, phrases.tags(words), strict=True):
            own.append(f"gazetteer {tag}")
    return found


def _as_neighbour(word: str, groups: Collection[str]) -> Iterator[str]:
    if "word" in groups:
        yield f"word {word.lower()}"
    if "suffix" in groups:
        yield f"last three {word[-3:]}"
    if "shape" in groups and word.istitle():
        yield "title case"


def _own(word: str, groups: Collection[str]) -> Iterator[str]:
    yield from _as_neighbour(word, groups)
    if "suffix" in groups:
        yield f"last two {word[-2:]}"
        yield from ["apostrophe"] * ("'" in word or "’" in word)
    if "shape" in groups:
        yield from (f"shape {shape(word)}", f"length {min(len(word), 12)}")
        yield from ["upper case"] * word.isupper() + ["digits"] * word.isdigit()
    if "short-shape" in groups:
        yield f"short shape {short_shape(word)}"


class Crf:
    def __init__(self, settings: CrfSettings) -> None:
        self._settings, self._groups = settings, settings.groups()

    def inputs(self) -> dict[str, Any]:
        own = self._settings.model_dump(exclude={"name", "features", "without"})
        return own | {"features": self._groups}

    def environment(self) -> dict[str, Any]:
        return cpu_environment(["sklearn-crfsuite", "python-crfsuite"])

    def fetch(self) -> None:
        """It has no weights."""

    def train(self, texts: Sequence[Text], seed: int | None, update: Update) -> Tag:
        def phrases_outside(fold: int | None) -> Phrases:
            kept = (text for number, text in enumerate(texts) if number % _FOLDS != fold)
            return Phrases(own for text in kept for own in text if "gazetteer" in self._groups)

        # A gazetteer that had seen the sentence would never miss, and the CRF would only copy it.
        unseen, phrases = [*map(phrases_outside, range(_FOLDS))], phrases_outside(None)
        settings = self._settings
        crf = CRF("lbfgs", c1=settings.c1, c2=settings.c2, max_iterations=settings.iterations)
        crf.all_possible_transitions = True
        crf.fit(
            (
                features(sentence.words, self._groups, unseen[number % _FOLDS])
                for number, text in enumerate(texts)
                for sentence in text
            ),
            (encode_tags(own.spans, len(own.words)) for text in texts for own in text),
        )
        return lambda texts, _: [
            [crf.predict_single(features(own.words, self._groups, phrases)) for own in text]
            for text in texts
        ]
