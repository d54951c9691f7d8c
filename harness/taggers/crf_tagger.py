"""A linear-chain CRF over features of each word and its neighbours."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PositiveInt, model_validator
from sklearn_crfsuite import CRF

from ...corpora.text.tags import encode_tags
from ...experiments.settings.sections import as_list, one_of
from ..progress import Update
from .base import Tag, Tagger, Text, WordTag, register_tagger
from .gazetteer_tagger import Phrases

FEATURES = ("word", "suffix", "shape", "short-shape", "context", "gazetteer")
Features = Annotated[list[Annotated[str, one_of("feature", FEATURES)]], BeforeValidator(as_list)]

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
    found = [["bias", *_as_centre(word, groups)] for word in words]
    if "context" in groups:
        shown = [[*_as_neighbour(word, groups)] for word in words]
        for at, of_word in enumerate(found):
            for step in _NEIGHBOURS:
                theirs = shown[at + step] if 0 <= at + step < len(words) else ["edge"]
                of_word += [f"{step:+d} {feature}" for feature in theirs]
    if "gazetteer" in groups:
        for of_word, tag in zip(found, phrases.tags(words), strict=True):
            of_word.append(f"gazetteer {tag}")
    return found


def _as_neighbour(word: str, groups: Collection[str]) -> Iterator[str]:
    if "word" in groups:
        yield f"word {word.lower()}"
    if "suffix" in groups:
        yield f"last three {word[-3:]}"
    if "shape" in groups and word.istitle():
        yield "title case"


def _as_centre(word: str, groups: Collection[str]) -> Iterator[str]:
    yield from _as_neighbour(word, groups)
    if "suffix" in groups:
        yield f"last two {word[-2:]}"
        if "'" in word or "’" in word:
            yield "apostrophe"
    if "shape" in groups:
        yield from (f"shape {shape(word)}", f"length {min(len(word), 12)}")
        if word.isupper():
            yield "upper case"
        if word.isdigit():
            yield "digits"
    if "short-shape" in groups:
        yield f"short shape {short_shape(word)}"


@register_tagger("crf")
class Crf(Tagger):
    features: Features = Field(default_factory=lambda: [f for f in FEATURES if f != "gazetteer"])
    without: Features = Field(default_factory=list)
    c1: float = Field(default=0.1, ge=0)
    c2: float = Field(default=0.1, ge=0)
    iterations: PositiveInt = 200

    keys_of_version_1 = "name kind features without c1 c2 iterations"
    libraries = ("sklearn-crfsuite", "python-crfsuite")

    def groups(self) -> list[str]:
        return [name for name in FEATURES if name in self.features and name not in self.without]

    @model_validator(mode="after")
    def _ablates_something(self) -> Self:
        if idle := [name for name in self.without if name not in self.features]:
            raise ValueError(f"`without` names {idle[0]!r}, which is not among its features")
        if not self.groups():
            raise ValueError("no feature is left")
        return self

    def inputs(self) -> dict[str, Any]:
        inputs = super().inputs() | {"features": self.groups()}
        del inputs["without"]
        return inputs

    def train(self, texts: Sequence[Text], seed: int | None, update: Update) -> Tag:
        groups = self.groups()

        def phrases_outside(fold: int | None) -> Phrases:
            kept = (text for number, text in enumerate(texts) if number % _FOLDS != fold)
            return Phrases(s for text in kept for s in text if "gazetteer" in groups)

        # A gazetteer that had seen the sentence would never miss, and the CRF would only copy it.
        unseen, phrases = [*map(phrases_outside, range(_FOLDS))], phrases_outside(None)
        crf = CRF("lbfgs", c1=self.c1, c2=self.c2, max_iterations=self.iterations)
        crf.all_possible_transitions = True
        crf.fit(
            (
                features(sentence.words, groups, unseen[number % _FOLDS])
                for number, text in enumerate(texts)
                for sentence in text
            ),
            (encode_tags(s.spans, len(s.words)) for text in texts for s in text),
        )

        def tags(words: Sequence[str]) -> list[WordTag]:
            tagger: Any = crf.tagger_
            best = tagger.tag(features(words, groups, phrases))
            return [(tag, tagger.marginal(tag, at)) for at, tag in enumerate(best)]

        return lambda texts, _: [[tags(sentence.words) for sentence in text] for text in texts]
