"""What every form produces, and the check of each span against its text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..errors import QuotingError, SpanrefError
from ..model import Document, Span


class Annotation(NamedTuple):
    """A span as a file records it, or one fragment of a span. Those of one share a `whole`.

    Its `confidence` is as the file has it, until that is checked.
    """

    place: str
    document_id: str
    span: Span
    mention: str | None
    whole: object = None
    confidence: Any = None

    @property
    def where(self) -> str:
        return f"{self.place}: document {self.document_id!r}"


@dataclass
class Source:
    """A file or folder as read. An id maps to None where the source holds no text for it."""

    texts: dict[str, str | None] = field(default_factory=dict)
    annotations: list[Annotation] = field(default_factory=list)
    tokens: dict[str, tuple[tuple[int, int], ...]] = field(default_factory=dict)
    # Its ids are only positions.
    numbered: bool = False
    # The form worked the offsets out, so they are known to count characters.
    in_characters: bool = False
    # A tool that may run in a browser wrote the offsets.
    foreign: bool = False
    # The column or field that each role was read from, and how tags were read.
    columns: dict[str, str | int] = field(default_factory=dict)
    tagging: dict[str, str | int] = field(default_factory=dict)
    # In predictions, the layers that were not read, each with the option that would choose it.
    rivals: dict[str, str] = field(default_factory=dict)
    # It has a row a span, so it need not mention a document that has none.
    has_only_spans: bool = False
    # In predictions with a token a line, the line of each.
    token_lines: dict[str, list[int]] = field(default_factory=dict)
    # The options that had a bearing on it, by their names in `Layout.given`.
    options: set[str] = field(default_factory=set)
    # Lines that hold no span by design, such as comments, by kind.
    skipped: Counter[str] = field(default_factory=Counter)
    # The places of what a user might miss, by kind. Each kind gets a warning.
    left_out: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, documents: Iterable[Document], place: str) -> "Source":
        source = cls()
        for document in documents:
            if document.id in source.texts:
                raise SpanrefError(f"{place}: document {document.id!r} appears twice")
            source.texts[document.id] = document.text
            for span in map(_as_span, document.spans):
                whole = object() if span.has_gaps else None
                source.annotations += [
                    Annotation(place, document.id, part, None, whole, span.confidence)
                    for part in (Span(*fragment, span.label) for fragment in span.fragments)
                ]
            if document.tokens is not None:
                source.tokens[document.id] = document.tokens
        return source

    def leave_out(self, kind: str, place: str) -> None:
        """`kind` starts with a plural, as in "rows with no token"."""
        self.left_out.setdefault(kind, []).append(place)

    def with_ids(self, names: Mapping[str, str]) -> "Source":
        return replace(
            self,
            texts={names.get(name, name): text for name, text in self.texts.items()},
            tokens={names.get(name, name): tokens for name, tokens in self.tokens.items()},
            token_lines={names.get(name, name): own for name, own in self.token_lines.items()},
            annotations=[
                item._replace(document_id=names.get(item.document_id, item.document_id))
                for item in self.annotations
            ],
        )


def _as_span(given: Any) -> Span:
    """A plug-in may give plain tuples."""
    return given if isinstance(given, Span) else Span(*given)


_BREAKS_AS_SPACES = str.maketrans("\r\n\t", "   ")


def utf16_cause(flag: str) -> str:
    return f"they counted UTF-16 units: set {flag} to utf-16"


def checked(annotation: Annotation, text: str, flag: str = "--offsets") -> Span:
    """The span, once its offsets are seen to select the recorded mention."""
    start, end, mention = annotation.span.start, annotation.span.end, annotation.mention
    if not annotation.span.label:
        raise SpanrefError(f"{annotation.where}: the span at {start}-{end} has no label")
    if not 0 <= start < end <= len(text):
        raise SpanrefError(
            f"{annotation.where}: offsets {start}-{end} are not a span of its {len(text)} "
            f"characters.{_cause(annotation, text, flag)}"
        )
    found = text[start:end]
    if (
        mention is not None
        and mention != found
        and not {mention, mention.strip()} & _spellings(found)
    ):
        offsets = f"{annotation.where}: offsets {start}-{end}"
        cause = _cause(annotation, text, flag)
        raise QuotingError(
            f"{offsets} select {found!r}, but the file records {mention!r}.{cause}",
            f"{offsets} do not select the mention that the file records.{cause}",
        )
    return annotation.span


def _spellings(found: str) -> set[str]:
    """Line-based files write a line break as a space. Label Studio escapes it, or merges spaces."""
    spaced = (piece.translate(_BREAKS_AS_SPACES) for piece in (found, found.replace("\r\n", " ")))
    forms = (unicodedata.normalize(form, found) for form in ("NFC", "NFD"))
    return {found, *spaced, *forms, re.sub(r"\s+", " ", found), re.sub("\r?\n", r"\\n", found)}


def _cause(annotation: Annotation, text: str, flag: str) -> str:
    start, end, mention = annotation.span.start, annotation.span.end, annotation.mention
    if mention:
        for cause, found in _other_readings(text, start, end, flag):
            if found == mention:
                return f" They would fit if {cause}."
        if mention == text:
            return " That is the whole text: name its column with --field text=NAME."
    elif len(text) < end <= len(text.encode("utf-16-le", "replace")) // 2:
        return f" They would fit if {utf16_cause(flag)}."
    return ""


def _other_readings(text: str, start: int, end: int, flag: str) -> Iterator[tuple[str, str]]:
    unix = text.replace("\r\n", "\n")
    yield "the text's line ends were LF, not CRLF", unix[start:end]
    yield "the text's line ends were CRLF, not LF", unix.replace("\n", "\r\n")[start:end]
    yield "the text had no byte-order mark", text.removeprefix("\ufeff")[start:end]
    for cause, codec, width in (
        (utf16_cause(flag), "utf-16-le", 2),
        ("they counted UTF-8 bytes, not characters", "utf-8", 1),
    ):
        piece = text.encode(codec, "replace")[start * width : end * width]
        yield cause, piece.decode(codec, "replace")
    for form in ("NFC", "NFD"):
        yield f"the text were in Unicode form {form}", unicodedata.normalize(form, text)[start:end]
    yield "the end were inclusive; spanref's is exclusive", text[start : end + 1]
