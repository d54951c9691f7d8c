"""Documents, spans and queries, and the readers that produce them."""

from .audit import Audit
from .builtin import read_builtin
from .errors import SpanrefError
from .layout import Layout
from .model import Document, Query, Span
from .reading import read_corpus

__all__ = [
    "Audit",
    "Document",
    "Layout",
    "Query",
    "Span",
    "SpanrefError",
    "read_builtin",
    "read_corpus",
]
