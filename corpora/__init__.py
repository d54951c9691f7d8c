"""Documents, spans and queries, and the readers that produce them."""

from .audit import Audit
from .builtin import read_builtin
from .conll import Conll
from .errors import SpanrefError
from .model import Document, Query, Span
from .reading import read_corpus

__all__ = [
    "Audit",
    "Conll",
    "Document",
    "Query",
    "Span",
    "SpanrefError",
    "read_builtin",
    "read_corpus",
]
