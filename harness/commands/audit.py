"""The `audit` command: what is in a corpus."""

from ...corpora import Audit
from ...corpora.audit import audit_corpus
from .arguments import Corpus, Labels, documents_in, task_of


def audit(corpus: Corpus, *, against: Corpus | None = None, labels: Labels = None) -> Audit:
    """Count spans, overlaps, doubtful mentions and duplicates, and what `against` also has."""
    documents = documents_in(corpus) if labels is None else task_of(corpus, labels)[0]
    return audit_corpus(documents, None if against is None else documents_in(against))
