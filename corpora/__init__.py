"""Documents, spans and queries, and the readers that produce them."""

from .audit import Audit
from .builtin.named import read_builtin
from .errors import SpanrefError
from .model import Document, Query, Span
from .parsing.form import AnswerForm, Form, register_form
from .parsing.input_file import InputFile
from .parsing.layout import Layout
from .parsing.replies import Reply
from .reading import read_corpus

__all__ = [
    "AnswerForm",
    "Audit",
    "Document",
    "Form",
    "InputFile",
    "Layout",
    "Query",
    "Reply",
    "Span",
    "SpanrefError",
    "read_builtin",
    "read_corpus",
    "register_form",
]
