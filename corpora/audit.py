"""What a corpus holds: counts, overlap between spans, and text shared with another corpus."""

from collections.abc import Sequence
from dataclasses import dataclass

from .model import Document, Span, target_order


@dataclass(frozen=True)
class Audit:
    """Spans are distinct spans. One that is both nested and crossing counts in both."""

    documents: int
    documents_with_spans: int
    rows: int
    spans: int
    overlapping: int
    nested: int
    crossing: int
    leaked_documents: int | None


def leaked(corpus: Sequence[Document], other: Sequence[Document]) -> list[str]:
    """Ids of the documents whose text is also in `other`, white space at the two ends aside."""
    seen = {document.text.strip() for document in other}
    return [document.id for document in corpus if document.text.strip() in seen]


def audit_corpus(corpus: Sequence[Document], against: Sequence[Document] | None = None) -> Audit:
    topologies = [nested_and_crossing(document) for document in corpus]
    return Audit(
        documents=len(corpus),
        documents_with_spans=sum(bool(document.spans) for document in corpus),
        rows=sum(len(document.spans) for document in corpus),
        spans=sum(len(set(document.spans)) for document in corpus),
        overlapping=sum(len(nested | crossing) for nested, crossing in topologies),
        nested=sum(len(nested) for nested, _ in topologies),
        crossing=sum(len(crossing) for _, crossing in topologies),
        leaked_documents=None if against is None else len(leaked(corpus, against)),
    )


def nested_and_crossing(document: Document) -> tuple[set[Span], set[Span]]:
    nested: set[Span] = set()
    crossing: set[Span] = set()
    still_open: list[Span] = []
    for span in target_order(document.spans):
        still_open = [earlier for earlier in still_open if earlier.end > span.start]
        for earlier in still_open:
            (nested if span.end <= earlier.end else crossing).update((earlier, span))
        still_open.append(span)
    return nested, crossing
