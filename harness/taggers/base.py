"""What a tagger is, and its way from documents to spans."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, TypeVar

from ...corpora import Document, Span, SpanrefError
from ...corpora.registry import Registry
from ...corpora.text.sentences import Sentence, sentences_of, with_gold
from ...corpora.text.tags import OUTSIDE, decode_tags, illegal_transitions
from ...experiments.settings.baselines import Baseline
from ...experiments.settings.sections import identity
from ..libraries import cpu_environment
from ..progress import Update

Text = list[Sentence]
# A word's IOB2 tag, alone or with its marginal probability.
WordTag = str | tuple[str, float]
# For each text, the tags of each sentence.
Tag = Callable[[Sequence[Text], Update], Sequence[Sequence[Sequence[WordTag]]]]
# A span's start, end and label, and the tagger's score for it.
Found = tuple[int, int, str, float]


class AnyTagger(Baseline, ABC):
    """A kind of baseline. Its fields are the keys that a study can give it.

    The versions of its `libraries` go into the record of each run.
    """

    needs_device: ClassVar[bool] = False
    libraries: ClassVar[tuple[str, ...]] = ()

    def inputs(self) -> dict[str, Any]:
        """All but the data and the seed that decides its output."""
        return {key: value for key, value in identity(self).items() if key != "name"}

    def model_name(self) -> str:
        return self.kind

    def environment(self) -> dict[str, Any]:
        return cpu_environment(self.libraries)

    def fetch(self) -> None:
        """Downloads any weights."""

    def __reduce__(self) -> Any:
        """Another process finds the class by its kind, whatever module a plug-in was run as."""
        return _rebuilt, (self.model_dump(),)


class Tagger(AnyTagger):
    """A tagger that learns to give each word a tag."""

    @abstractmethod
    def train(self, texts: Sequence[Text], seed: int | None, update: Update) -> Tag:
        """Learns from each sentence's `words`, and its `spans`, which count words."""


class ZeroShotTagger(AnyTagger):
    """A tagger that needs no training set, and reads whole texts."""

    learns = False

    @abstractmethod
    def find(
        self, texts: Sequence[str], labels: Mapping[str, str | None], update: Update
    ) -> Iterable[Iterable[Found]]:
        """The spans in each text, which may overlap. `labels` has each one's definition, if any."""


T = TypeVar("T", bound=type[AnyTagger])

TAGGERS: Registry[type[AnyTagger]] = Registry("tagger", __name__.rpartition(".")[0], "_tagger")


def register_tagger(kind: str) -> Callable[[T], T]:
    """Register a class of tagger, for a study's `baselines`."""
    return TAGGERS.decorator(kind)


def _rebuilt(settings: dict[str, Any]) -> AnyTagger:
    return TAGGERS.get(settings["kind"]).model_validate(settings)


class Tagged(NamedTuple):
    spans: dict[str, list[Span]]
    illegal_transitions: int


def training_texts(corpus: Sequence[Document]) -> list[Text]:
    """In the order of their ids, numbered ones by number, whatever order they came in."""
    ordered = sorted(corpus, key=lambda document: (len(document.id), document.id))
    texts = [text for document in ordered if (text := with_gold(document)[0])]
    if not any(sentence.spans for text in texts for sentence in text):
        raise SpanrefError("the training documents have no span that a tagger can learn")
    return texts


def tag_corpus(tag: Tag, corpus: Sequence[Document], update: Update) -> Tagged:
    """Decoding is lenient, which only matters if a transition is illegal."""
    texts, spans, illegal = [*map(sentences_of, corpus)], {}, 0
    for document, text, tags in zip(corpus, texts, tag(texts, update), strict=True):
        spans[document.id] = []
        for sentence, given in zip(text, tags, strict=True):
            word_tags = [own if isinstance(own, str) else own[0] for own in given]
            well_formed = all(tag == OUTSIDE or tag[:2] in ("B-", "I-") for tag in word_tags)
            if len(word_tags) != len(sentence.words) or not well_formed:
                raise SpanrefError(f"document {document.id!r}: a word did not get one IOB2 tag")
            found = [*decode_tags(word_tags)]
            for words, span in zip(found, sentence.in_document(found), strict=True):
                confidence = _confidence(given[words.start : words.end], document)
                spans[document.id].append(span.with_confidence(confidence))
            illegal += illegal_transitions(word_tags, "iob2")
    return Tagged(spans, illegal)


def _confidence(tags: Sequence[WordTag], document: Document) -> float | None:
    """A span is at most as likely as the least likely of its tags."""
    marginals = [round(float(own[1]), 6) for own in tags if not isinstance(own, str)]
    if not all(0 <= marginal <= 1 for marginal in marginals):
        raise SpanrefError(f"document {document.id!r}: a tag's probability is not from 0 to 1")
    return min(marginals) if len(marginals) == len(tags) else None
