"""What every reader produces, and the check of each span against its text."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

from .errors import QuotingError, SpanrefError
from .model import Span


@dataclass(frozen=True)
class Annotation:
    """A span as a file records it."""

    place: str
    document_id: str
    span: Span
    mention: str | None


@dataclass
class Source:
    """A file or folder as read. An id maps to None where the source holds no text for it.

    `tagging` says how its tags were read. It is `numbered` if its ids are only positions,
    `in_characters` if a reader worked its offsets out, and `foreign` if another tool wrote them.
    """

    texts: dict[str, str | None] = field(default_factory=dict)
    annotations: list[Annotation] = field(default_factory=list)
    tokens: dict[str, tuple[tuple[int, int], ...]] = field(default_factory=dict)
    tagging: dict[str, str | int] = field(default_factory=dict)
    numbered: bool = False
    in_characters: bool = False
    foreign: bool = False

    def with_ids(self, names: Mapping[str, str]) -> "Source":
        return replace(
            self,
            texts={names.get(name, name): text for name, text in self.texts.items()},
            tokens={names.get(name, name): own for name, own in self.tokens.items()},
            annotations=[
                replace(item, document_id=names.get(item.document_id, item.document_id))
                for item in self.annotations
            ],
        )


_UTF_16 = "they counted UTF-16 units: set --offsets to utf-16"
_BREAKS_AS_SPACES = str.maketrans("\r\n\t", "   ")


def checked(annotation: Annotation, text: str) -> Span:
    """The span, once its offsets are seen to select the recorded mention."""
    start, end, label = annotation.span
    where = f"{annotation.place}: document {annotation.document_id!r}"
    if not label:
        raise SpanrefError(f"{where}: the span at {start}-{end} has no label")
    mention = annotation.mention
    if not 0 <= start < end <= len(text):
        raise SpanrefError(
            f"{where}: offsets {start}-{end} are not a span of its {len(text)} characters."
            + _cause(text, start, end, mention)
        )
    found = text[start:end]
    if (
        mention is not None
        and mention != found
        and not {mention, mention.strip()} & _spellings(found)
    ):
        offsets, cause = f"{where}: offsets {start}-{end}", _cause(text, start, end, mention)
        raise QuotingError(
            f"{offsets} select {found!r}, but the file records {mention!r}.{cause}",
            f"{offsets} do not select the mention that the file records.{cause}",
        )
    return annotation.span


def _spellings(found: str) -> set[str]:
    """Line-based files write a line break as a space. Label Studio escapes it, or merges spaces."""
    spaced = (own.translate(_BREAKS_AS_SPACES) for own in (found, found.replace("\r\n", " ")))
    forms = (unicodedata.normalize(form, found) for form in ("NFC", "NFD"))
    return {found, *spaced, *forms, re.sub(r"\s+", " ", found), re.sub("\r?\n", r"\\n", found)}


def looks_shifted(span: Span, text: str) -> bool:
    """Whether an edge lies in white space, parts a letter from its accent, or lags by accents."""
    start, end, _ = span
    after_edges = text[start] + text[end : end + 1]
    return (
        text[start].isspace()
        or _fits_only_when_composed(span, text)
        or text[end - 1].isspace()
        or any(map(unicodedata.combining, after_edges))
    )


def _fits_only_when_composed(span: Span, text: str) -> bool:
    def cuts_a_word(own: str) -> bool:
        return any(0 < at < len(own) and own[at - 1 : at + 1].isalnum() for at in span[:2])

    return cuts_a_word(text) and not cuts_a_word(_composed(text))


@lru_cache(1)
def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _cause(text: str, start: int, end: int, mention: str | None) -> str:
    if mention:
        for cause, found in _other_readings(text, start, end):
            if found == mention:
                return f" They would fit if {cause}."
        if mention == text:
            return " That is the whole text: name its column with --field text=NAME."
    elif len(text) < end <= len(text.encode("utf-16-le", "replace")) // 2:
        return f" They would fit if {_UTF_16}."
    return ""


def _other_readings(text: str, start: int, end: int) -> Iterator[tuple[str, str]]:
    unix = text.replace("\r\n", "\n")
    yield "the text's line ends were LF, not CRLF", unix[start:end]
    yield "the text's line ends were CRLF, not LF", unix.replace("\n", "\r\n")[start:end]
    yield "the text had no byte-order mark", text.removeprefix("\ufeff")[start:end]
    for cause, codec, width in (
        (_UTF_16, "utf-16-le", 2),
        ("they counted UTF-8 bytes, not characters", "utf-8", 1),
    ):
        piece = text.encode(codec, "replace")[start * width : end * width]
        yield cause, piece.decode(codec, "replace")
    for form in ("NFC", "NFD"):
        yield f"the text were in Unicode form {form}", unicodedata.normalize(form, text)[start:end]
    yield "the end were inclusive; spanref's is exclusive", text[start : end + 1]
