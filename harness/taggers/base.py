"""What a tagger is, and its way from documents to spans."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from ...corpora import Document, Span, SpanrefError
from ...corpora.sentences import Sentence, sentences_of, with_gold
from ...corpora.tags import decode_tags, illegal_transitions
from ..scheduling.executor import Update

Text = list[Sentence]
# For each text, the IOB2 tags of each sentence.
Tag = Callable[[Sequence[Text], Update], list[list[list[str]]]]


class Tagger(Protocol):
    def inputs(self) -> dict[str, Any]:
        """All but the data and the seed that decides its output."""
        ...

    def environment(self) -> dict[str, Any]: ...

    def fetch(self) -> None: ...

    def train(self, texts: Sequence[Text], seed: int | None, update: Update) -> Tag: ...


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
        spans[document.id] = [
            span
            for sentence, own in zip(text, tags, strict=True)
            for span in sentence.in_document(decode_tags(own))
        ]
        illegal += sum(illegal_transitions(own, "iob2") for own in tags)
    return Tagged(spans, illegal)
