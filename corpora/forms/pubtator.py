"""PubTator: a title and an abstract, and then a mention a line."""

import re
from dataclasses import dataclass, field

from ..errors import SpanrefError, listing, log
from ..model import Span
from ..parsing.annotations import Annotation, Source
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile

_OPENING = re.compile(r"\s*([^\s|]+)\|t\|(?:[^\t\r\n]*(?:[\r\n]|$)|[^\r\n]*\s+\1\|a\|)")
_PASSAGE = re.compile(r"([^\s|]+)\|([ta])\|(.*)", re.DOTALL)
_MENTION = re.compile(r"([^\t]+)\t([0-9]{1,12})\t([0-9]{1,12})\t([^\t]*)\t([^\t]*)(\t.*)?", re.S)
_RELATION = re.compile(r"[^\t]+\t[A-Za-z][^\t0-9]*(\t[^\t]+){2,3}\s*")


@dataclass
class _Article:
    place: str
    id: str
    passages: list[str]
    annotations: list[Annotation] = field(default_factory=list)

    @property
    def text(self) -> str:
        """Offsets count one character after the title. An editor may have padded the lines."""
        title, *abstract = self.passages
        text = " ".join([title, *filter(None, abstract)])
        if title == title.rstrip():
            return text
        trimmed = " ".join([title.rstrip(), *filter(None, map(str.rstrip, abstract))])
        return max(text, trimmed, key=self._fitting)

    def _fitting(self, text: str) -> int:
        return sum(text[a.span.start : a.span.end] == a.mention for a in self.annotations)


@register_form
class PubTator(Form):
    name = "pubtator"

    def recognises(self, file: InputFile) -> bool:
        return not file.is_structured and bool(_OPENING.match(file.text))

    def read(self, file: InputFile) -> Source:
        source, misquoted = Source(), []
        articles: dict[str, _Article] = {}
        for article in _articles(file, source):
            first = articles.setdefault(article.id, article)
            if first is not article:
                _leave_out_copy(source, first, article)
                continue
            source.texts[article.id] = text = article.text
            for item in article.annotations:
                found, mention = text[item.span.start : item.span.end], item.mention or ""
                if mention != found and _differs_in_form_only(mention, found):
                    misquoted.append(f"{item.place.split(', ')[-1]} (document {article.id})")
                    item = item._replace(mention=found)
                source.annotations.append(item)
        if misquoted:
            log.warning(
                f"{file.path}: mentions that differ from their text only in spaces or quotation "
                f"marks, so their offsets were trusted: {listing(misquoted, 5)}"
            )
        return source


def _differs_in_form_only(mention: str, found: str) -> bool:
    """Copies of the NCBI disease corpus pad one mention, or have spaces for its quotation marks."""
    unquoted = found.replace('"', " ")
    return mention.strip() == found or ('"' in found and mention.rstrip() == unquoted.rstrip())


def _leave_out_copy(source: Source, first: _Article, copy: _Article) -> None:
    spans = [sorted(item.span for item in article.annotations) for article in (first, copy)]
    if first.text != copy.text or spans[0] != spans[1]:
        raise SpanrefError(
            f"{copy.place}: document {copy.id!r} appears twice, with another text or other mentions"
        )
    source.leave_out("documents repeated word for word", f"{copy.place} (document {copy.id})")
    source.skipped["mentions in repeated documents"] += len(copy.annotations)


def _articles(file: InputFile, source: Source) -> list[_Article]:
    articles: list[_Article] = []
    for number, line in enumerate(file.lines, 1):
        if not line.strip():
            continue
        place, passage, mention = file.place(number), _PASSAGE.match(line), _MENTION.fullmatch(line)
        if passage and passage[2] == "t":
            articles.append(_Article(place, passage[1], [passage[3]]))
        elif not (found := passage or mention):
            if not _RELATION.fullmatch(line):
                raise SpanrefError(
                    f"{place}: expected 'ID|t|title', 'ID|a|abstract', or ID, start, end, mention "
                    "and label with tabs between them"
                )
            source.skipped["relations"] += 1
        elif not articles or found[1].strip() != articles[-1].id:
            raise SpanrefError(f"{place}: its id is not that of the title above it")
        elif passage:
            articles[-1].passages.append(passage[3])
        else:
            span = Span(int(found[2]), int(found[3]), found[5].strip())
            articles[-1].annotations.append(Annotation(place, articles[-1].id, span, found[4]))
    return articles
