"""What a corpus holds: counts, overlap, doubtful mentions, and text that is there twice."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from .model import Document, Span, target_order
from .text.mentions import MentionAudit, audit_mentions, mentions_of
from .text.sentences import inexpressible
from .text.text_index import occurrences


@dataclass(frozen=True)
class CorpusCounts:
    """Spans are distinct spans. One that is both nested and crossing counts in both."""

    documents: int
    documents_with_spans: int
    rows: int
    spans: int
    overlapping: int
    nested: int
    crossing: int
    with_gaps: int


@dataclass(frozen=True)
class Audit(MentionAudit, CorpusCounts):
    """The last three are None unless the corpus is audited against another."""

    labels: dict[str, int]
    repeated_spans: int
    inexpressible: dict[str, int]
    duplicate_documents: int
    duplicates_with_other_gold: int
    leaked_documents: int | None = None
    leaked_with_other_gold: int | None = None
    spans_with_seen_form: int | None = None


def plain_text(text: str) -> str:
    """The same for copies of a text that differ only in white space or Unicode form."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\ufeff", "").split())


def leaked(corpus: Sequence[Document], other: Sequence[Document]) -> list[str]:
    """Ids of the documents whose text is also in `other`, white space at the two ends aside."""
    seen = {document.text.strip() for document in other}
    return [document.id for document in corpus if document.text.strip() in seen]


def audit_corpus(corpus: Sequence[Document], against: Sequence[Document] | None = None) -> Audit:
    taggings = _taggings(corpus)
    return Audit(
        **vars(count_corpus(corpus)),
        **vars(audit_mentions(corpus)),
        labels=dict(Counter(label for _, label in mentions_of(corpus)).most_common()),
        repeated_spans=sum(len(repeated_spans(document)) for document in corpus),
        inexpressible=inexpressible(corpus),
        duplicate_documents=len(corpus) - len(taggings),
        duplicates_with_other_gold=sum(len(own) - 1 for own in taggings.values()),
        **({} if against is None else _shared(corpus, against)),
    )


def repeated_spans(document: Document) -> set[Span]:
    """Those whose string is in the document more than once, as a mention or not."""
    text = document.text
    mentions = {span.mention(text) for span in document.spans}
    repeated = {mention for mention in mentions if any(islice(occurrences(text, mention), 1, 2))}
    return {span for span in document.spans if span.mention(text) in repeated}


def _gold(document: Document) -> frozenset[Span]:
    indent = len(document.text) - len(document.text.lstrip())
    return frozenset(span.shifted(-indent) for span in document.spans)


def _taggings(corpus: Sequence[Document]) -> dict[str, set[frozenset[Span]]]:
    taggings: dict[str, set[frozenset[Span]]] = {}
    for document in corpus:
        taggings.setdefault(document.text.strip(), set()).add(_gold(document))
    return taggings


def _shared(corpus: Sequence[Document], other: Sequence[Document]) -> dict[str, Any]:
    taggings, forms = _taggings(other), {form for form, _ in mentions_of(other)}
    names = set(leaked(corpus, other))
    return {
        "leaked_documents": len(names),
        "leaked_with_other_gold": sum(
            _gold(doc) not in taggings[doc.text.strip()] for doc in corpus if doc.id in names
        ),
        "spans_with_seen_form": sum(form in forms for form, _ in mentions_of(corpus)),
    }


def count_corpus(corpus: Sequence[Document]) -> CorpusCounts:
    topologies = [nested_and_crossing(document) for document in corpus]
    return CorpusCounts(
        documents=len(corpus),
        documents_with_spans=sum(bool(document.spans) for document in corpus),
        rows=sum(len(document.spans) for document in corpus),
        spans=sum(len(set(document.spans)) for document in corpus),
        overlapping=sum(len(nested | crossing) for nested, crossing in topologies),
        nested=sum(len(nested) for nested, _ in topologies),
        crossing=sum(len(crossing) for _, crossing in topologies),
        with_gaps=sum(span.has_gaps for document in corpus for span in set(document.spans)),
    )


def nested_and_crossing(document: Document) -> tuple[set[Span], set[Span]]:
    nested: set[Span] = set()
    crossing: set[Span] = set()
    still_open: list[Span] = []
    for span in target_order(document.spans):
        still_open = [earlier for earlier in still_open if earlier.end > span.start]
        for earlier in still_open:
            if span.overlaps(earlier):
                is_nested = span.is_within(earlier) or earlier.is_within(span)
                (nested if is_nested else crossing).update((earlier, span))
        still_open.append(span)
    return nested, crossing
