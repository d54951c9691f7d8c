"""The columns of OntoNotes and CoNLL-2012, where brackets such as (PERSON* mark the entities."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from ..errors import SpanrefError
from ..model import Span
from ..parsing.annotations import Annotation, Source
from ..parsing.columns import TokenLine
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.tokens import Tokenised, add_texts, covered

_WORD, _ENTITIES = 3, 10
_BRACKETS = re.compile(r"((?:\([^()*]+)*)\*?(\)*)")
_FIRST_ROW = re.compile(r"\s*(?:#[^\r\n]*\s+)*+\S+[ \t]+\d+[ \t]+\d+(?:[ \t]+\S+){7}[ \t]+[(*]")


@register_form
class OntoNotes(Form):
    name = "ontonotes"

    def recognises(self, file: InputFile) -> bool:
        return not file.is_structured and bool(_FIRST_ROW.match(file.text))

    def read(self, file: InputFile) -> Source:
        source = Source(numbered=True, in_characters=True, options={"by_document"})
        groups = [[rows] for rows in _sentences(file)]
        if file.layout.by_document:
            parts = groupby(groups, lambda group: group[0][0].cells[:2])
            groups = [[rows for (rows,) in own] for _, own in parts]
        documents = [
            Tokenised(file.place(own[0][0].line), str(n), [[c[_WORD] for _, c in s] for s in own])
            for n, own in enumerate(groups, 1)
        ]
        if documents and {*documents[0].sentences[0]} == {"[WORD]"}:
            raise SpanrefError(f"{file.path}: it is a skeleton, whose words are masked")
        for document, own, offsets in zip(
            documents, groups, add_texts(source, documents), strict=True
        ):
            for place, tokens in _entities(file, own):
                if span := covered(tokens, offsets):
                    source.annotations.append(Annotation(place, document.id, span, None))
        return source


def _sentences(file: InputFile) -> Iterator[list[TokenLine]]:
    rows = (TokenLine(number, line.split()) for number, line in enumerate(file.lines, 1))
    for is_token, own in groupby(rows, lambda row: bool(row.cells) and row.cells[0][0] != "#"):
        if is_token:
            sentence = [*own]
            if short := [row.line for row in sentence if len(row.cells) <= _ENTITIES]:
                raise SpanrefError(f"{file.place(short[0])}: expected the entities in column 11")
            yield sentence


def _entities(file: InputFile, sentences: Sequence[list[TokenLine]]) -> Iterator[tuple[str, Span]]:
    at = 0
    for rows in sentences:
        opened: list[tuple[int, int, str]] = []
        for line, cells in rows:
            found = _BRACKETS.fullmatch(cells[_ENTITIES])
            opened += [(line, at, label) for label in (found[1] if found else "").split("(")[1:]]
            if not found or len(found[2]) > len(opened):
                raise SpanrefError(
                    f"{file.place(line)}: expected (LABEL*, *, or *) after an opening"
                )
            at += 1
            for _ in found[2]:
                first_line, start, label = opened.pop()
                yield file.place(first_line), Span(start, at, label)
        if opened:
            raise SpanrefError(f"{file.place(opened[0][0])}: its bracket is never closed")
