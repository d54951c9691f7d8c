"""Predicted tags without their tokens: a sentence a line, a tag a line, or lists in JSON."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

from ..errors import SpanrefError
from ..parsing.annotations import Source
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.notation import is_tag
from ..parsing.tagged import TaggedSentence, add_tags
from ..parsing.tokens import located


@register_form
class TagLines(Form):
    name = "tag-lines"

    def recognises(self, file: InputFile) -> bool:
        if not file.predicted:
            return False
        if file.is_structured:
            rows = [value for _, value in file.values]
            return all(isinstance(row, list) for row in rows) and _are_tags(rows)
        return _are_tags(map(str.split, file.lines))

    def read(self, file: InputFile) -> Source:
        if not self.recognises(file):
            raise SpanrefError(f"{file.path}: expected predictions with nothing but tags")
        rows, tagged = iter(_sentences(file)), []
        for document in file.corpus:
            tokens = document.tokens or located(document.text.split(), document.text) or ()
            at = 0
            while at < len(tokens):
                place, tags = next(rows, (f"{file.path}, at its end", []))
                if not 0 < len(tags) <= len(tokens) - at or _ends_in_a_sentence(
                    document.text, tokens, at + len(tags)
                ):
                    raise SpanrefError(
                        f"{place}: {len(tags)} tags, but document {document.id!r} has "
                        f"{len(tokens) - at} tokens there. Tag each of the corpus's tokens."
                    )
                tagged.append(TaggedSentence(place, document.id, tokens[at : at + len(tags)], tags))
                at += len(tags)
        if extra := next(rows, None):
            raise SpanrefError(f"{extra[0]}: more tags, after the corpus's last token")
        source = Source(dict.fromkeys(document.id for document in file.corpus))
        add_tags(source, tagged, file)
        return source


def _are_tags(rows: Iterable[list[Any]]) -> bool:
    is_empty = True
    for row in rows:
        if not all(isinstance(tag, str) and is_tag(tag) for tag in row):
            return False
        is_empty &= not row
    return not is_empty


def _sentences(file: InputFile) -> list[tuple[str, list[str]]]:
    if file.is_structured:
        return [(place, tags) for place, tags in file.values if tags]
    lines = [(file.place(number), line.split()) for number, line in enumerate(file.lines, 1)]
    filled = [(place, tags) for place, tags in lines if tags]
    if any(len(tags) > 1 for _, tags in filled) or len(filled) == len(file.corpus):
        return filled
    blocks = ([*own] for has_tag, own in groupby(lines, lambda line: bool(line[1])) if has_tag)
    return [(block[0][0], [tags[0] for _, tags in block]) for block in blocks]


def _ends_in_a_sentence(text: str, tokens: Sequence[tuple[int, int]], count: int) -> bool:
    """A document of several sentences has one a line."""
    return count < len(tokens) and "\n" not in text[tokens[count - 1][1] : tokens[count][0]]
