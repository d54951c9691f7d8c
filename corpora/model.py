"""Spans, documents and queries."""

import gc
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

# What stands for each gap in the mention of a span that has any.
GAP = " … "
Discontinuous = Literal["keep", "cover", "fragments", "drop"]
Fragment = tuple[int, int]


class Span(NamedTuple):
    """Code points of the text exactly as stored; `end` is exclusive.

    One that `has_gaps` is only its `fragments`. It is made by `Span.of`. A predicted one may have
    a `confidence`, which plays no part in comparing it.
    """

    start: int
    end: int
    label: str

    has_gaps = False

    @staticmethod
    def of(fragments: Iterable[Fragment], label: str, text: str | None = None) -> "Span":
        """Fragments that touch become one, as do those that only white space parts in `text`."""
        joined: list[Fragment] = []
        for start, end in sorted(fragments):
            last = joined[-1][1] if joined else None
            is_one = last == start or (joined and text and text[last:start].isspace())
            joined.append((joined.pop()[0] if is_one else start, end))
        outline = joined[0][0], joined[-1][1], label
        return tuple.__new__(_Gapped, (*outline, (*joined,))) if joined[1:] else Span(*outline)

    @property
    def fragments(self) -> tuple[Fragment, ...]:
        return ((self.start, self.end),)

    @property
    def confidence(self) -> float | None:
        return None

    def with_confidence(self, confidence: float | None) -> "Span":
        if confidence is None and self.confidence is None:
            return self
        span = tuple.__new__(_Gapped if self.has_gaps else _Confident, self[:])
        vars(span)["confidence"] = confidence
        return span

    @property
    def length(self) -> int:
        return sum(end - start for start, end in self.fragments)

    def mention(self, text: str) -> str:
        return text[self.start : self.end]

    def overlaps(self, other: "Span") -> bool:
        is_near = self.start < other.end and other.start < self.end
        if not (is_near and (self.has_gaps or other.has_gaps)):
            return is_near
        return any(a < d and c < b for a, b in self.fragments for c, d in other.fragments)

    def is_within(self, other: "Span") -> bool:
        return all(any(c <= a and b <= d for c, d in other.fragments) for a, b in self.fragments)

    def shifted(self, by: int) -> "Span":
        return Span(self.start + by, self.end + by, self.label)

    def labelled(self, label: str) -> "Span":
        return Span.of(self.fragments, label).with_confidence(self.confidence)


class _Confident(Span):
    """A span that has room for a confidence."""

    @property
    def confidence(self) -> float | None:
        return vars(self).get("confidence")

    def __repr__(self) -> str:
        return f"{Span._make(self)!r}.with_confidence({self.confidence})"


class _Gapped(_Confident):
    """A span with gaps. It compares by its fragments too, but unpacks as any span does."""

    has_gaps = True

    @property
    def fragments(self) -> tuple[Fragment, ...]:
        return self[3]  # pyright: ignore

    def mention(self, text: str) -> str:
        return GAP.join(text[start:end] for start, end in self.fragments)

    def shifted(self, by: int) -> Span:
        return Span.of(((start + by, end + by) for start, end in self.fragments), self.label)

    def _asdict(self) -> dict[str, Any]:  # pyright: ignore[reportIncompatibleMethodOverride]
        return super()._asdict() | {"fragments": [[*own] for own in self.fragments]}

    def _replace(self, **changes: Any) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        if changes.keys() - {"label"}:
            raise ValueError("a span with gaps is moved by its fragments: use Span.of")
        return self.labelled(changes.get("label", self.label))

    def __iter__(self) -> Iterator[Any]:
        return iter(self[:3])

    def __len__(self) -> int:
        return 3

    def __reduce__(self) -> Any:
        return Span.of, (self.fragments, self.label), vars(self)

    def __repr__(self) -> str:
        return f"Span.of({[*self.fragments]}, {self.label!r})"


def under_policy(spans: Iterable[Span], policy: Discontinuous | None) -> list[Span]:
    """What spans become, if those with gaps are not to be kept."""

    def flattened(span: Span) -> list[Span]:
        parts = {"cover": [(span.start, span.end)], "fragments": span.fragments, "drop": []}
        return [
            Span(start, end, span.label).with_confidence(span.confidence)
            for start, end in parts[policy or ""]
        ]

    if policy in ("keep", None):
        return [*spans]
    return [own for span in spans for own in (flattened(span) if span.has_gaps else [span])]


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
    Then, and while its answer is parsed, `gaps` says whether the task's spans may have any.
    `positions` says that the parser is to find where in the output each candidate stands.
    """

    document_id: str
    start: int
    text: str
    labels: tuple[str, ...]
    definitions: Mapping[str, str | None] = field(default_factory=dict, compare=False, repr=False)
    gaps: bool = field(default=False, compare=False, repr=False)
    positions: bool = field(default=False, compare=False, repr=False)

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def distinct_spans(spans: Iterable[Span]) -> list[Span]:
    """Each once, with the highest confidence that it was given."""
    kept: dict[Span, Span] = {}
    for span in spans:
        first = kept.setdefault(span, span)
        if first is not span and (span.confidence or 0) > (first.confidence or 0):
            kept[span] = span
    return [*kept.values()]


def target_order(spans: Iterable[Span]) -> list[Span]:
    """Distinct spans by start, then longer first, then label."""
    return sorted(distinct_spans(spans), key=lambda span: (span.start, -span.end, span.label, span))


def gold_within(document: Document, query: Query) -> list[Span]:
    """The gold that `query` asks for, in target order and relative to its text."""
    return target_order(
        span.shifted(-query.start)
        for span in document.spans
        if query.start <= span.start and span.end <= query.end and span.label in query.labels
    )


def labels_of(corpus: Iterable[Document]) -> tuple[str, ...]:
    return tuple(sorted({span.label for document in corpus for span in document.spans}))


def gap_policy(corpus: Iterable[Document], chosen: Discontinuous = "keep") -> Discontinuous | None:
    """What becomes of a predicted span with gaps. With None, an answer is not read for any."""
    has_any = any(span.has_gaps for document in corpus for span in document.spans)
    return chosen if has_any or chosen != "keep" else None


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
