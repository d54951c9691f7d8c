"""Spans, documents and queries."""

import gc
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple


class Span(NamedTuple):
    """Code points of the text exactly as stored; `end` is exclusive."""

    start: int
    end: int
    label: str

    def mention(self, text: str) -> str:
        return text[self.start : self.end]

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end

    def shifted(self, by: int) -> "Span":
        return Span(self.start + by, self.end + by, self.label)


@dataclass(frozen=True)
class Document:
    """A text and its gold rows. Repeated rows are kept, since `official` scoring counts them.

    `tokens` are the offsets of the corpus's own tokens, if it has them. A line is then a sentence.
    """

    id: str
    text: str
    spans: tuple[Span, ...] = ()
    tokens: tuple[tuple[int, int], ...] | None = None


@dataclass(frozen=True)
class Query:
    """A stretch of one document and the labels asked for. It gets one generation.

    While its prompt is written, `definitions` has each label's, or None where there is none.
    """

    document_id: str
    start: int
    text: str
    labels: tuple[str, ...]
    definitions: Mapping[str, str | None] = field(default_factory=dict, compare=False, repr=False)

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def target_order(spans: Iterable[Span]) -> list[Span]:
    """Distinct spans by start, then longer first, then label."""
    return sorted(set(spans), key=lambda span: (span.start, -span.end, span.label))


def gold_within(document: Document, query: Query) -> list[Span]:
    """The gold that `query` asks for, in target order and relative to its text."""
    return target_order(
        span.shifted(-query.start)
        for span in document.spans
        if query.start <= span.start and span.end <= query.end and span.label in query.labels
    )


def labels_of(corpus: Iterable[Document]) -> tuple[str, ...]:
    return tuple(sorted({span.label for document in corpus for span in document.spans}))


def keep_labels(corpus: Sequence[Document], labels: Collection[str]) -> list[Document]:
    return [
        replace(document, spans=tuple(span for span in document.spans if span.label in labels))
        for document in corpus
    ]


@contextmanager
def without_cycle_collection() -> Iterator[None]:
    """Spans and traces are many small objects with no cycle, which Python would keep searching."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
