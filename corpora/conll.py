"""CoNLL files: a token and its tag on each line, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from .annotations import Source
from .errors import QuotingError, SpanrefError, listing
from .files import read_text
from .layout import Layout
from .model import Document
from .sentences import Sentence, with_gold
from .tagged import TaggedSentence, add_tags, add_text
from .tags import TAG, Scheme, encode_tags

_DOCSTART = "-DOCSTART-"
_HEADINGS = {"tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags"}
# CoNLL-2000's phrase types, which the 2003 files have in a column beside the entities.
_PHRASES = {"NP", "VP", "PP", "ADVP", "ADJP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
_PHRASES |= {"NC", "VC", "PC"}


class _Row(NamedTuple):
    line: int
    document: int
    sentence: int
    cells: list[str]


def looks_like_conll(path: Path) -> bool:
    """For a .tsv, which may also be a table of spans."""
    return bool(_tag_columns(_without_header([row for row in _rows(path) if not _is_remark(row)])))


def read_conll(path: Path, layout: Layout) -> Source:
    """Documents are numbered from 1."""
    sentences, word_at, tag_at = _columns(path, layout.tag_column)
    if layout.by_document and not sentences[-1][0].document:
        raise SpanrefError(f"{path}: no {_DOCSTART} line marks its documents")
    source, tagged = Source(numbered=True, in_characters=True), []
    groups = groupby(sentences, lambda rows: rows[0].document if layout.by_document else rows[0])
    for number, own in enumerate(([*own] for _, own in groups), 1):
        lines = [[row.cells[word_at] for row in rows] for rows in own]
        for rows, sentence in zip(own, add_text(source, str(number), lines), strict=True):
            tags = [row.cells[tag_at] for row in rows]
            tagged.append(
                TaggedSentence(f"{path}, line {rows[0].line}", str(number), sentence, tags)
            )
    add_tags(source, tagged, layout, path)
    return source


def as_conll(corpus: Sequence[Document], scheme: Scheme = "iob2") -> str:
    """Leaves out what `sentences.inexpressible` counts."""
    documents = [with_gold(document)[0] for document in corpus]
    marker = f"{_DOCSTART}\tO\n\n" * any(len(sentences) != 1 for sentences in documents)
    return "".join(
        marker + "".join(_lines(sentence, scheme) for sentence in sentences)
        for sentences in documents
    )


def _lines(sentence: Sentence, scheme: Scheme) -> str:
    tags = encode_tags(sentence.spans, len(sentence.words), scheme)
    words = (re.sub("[\t\r\n]", " ", word).strip(" ") or "_" for word in sentence.words)
    return "".join(f"{word}\t{tag}\n" for word, tag in zip(words, tags, strict=True)) + "\n"


def _rows(path: Path) -> Iterator[_Row]:
    document = sentence = 0
    for number, line in enumerate(re.split("\r\n|\r|\n", read_text(path)), 1):
        line = line.rstrip(" \t")
        # Not str.split, since a token can be a no-break space.
        cells = line.split("\t") if "\t" in line else re.findall("[^ ]+", line)
        if not cells or cells[0].startswith(_DOCSTART):
            document, sentence = document + bool(cells), sentence + 1
        else:
            yield _Row(number, document, sentence, [cell.strip(" ") or cell for cell in cells])


def _is_remark(row: _Row) -> bool:
    return row.cells[0].startswith("#")


def _without_header(rows: list[_Row]) -> list[_Row]:
    cells = rows[0].cells[1:] if rows else []
    named = any(cell.lower() in _HEADINGS for cell in cells) and not any(map(TAG.fullmatch, cells))
    return rows[named:]


def _tag_columns(rows: Sequence[_Row]) -> list[int]:
    tagged = Counter(
        at for row in rows for at, cell in enumerate(row.cells) if at and TAG.fullmatch(cell)
    )
    return sorted(at for at, times in tagged.items() if 2 * times >= len(rows))


def _columns(path: Path, chosen: int | None) -> tuple[list[list[_Row]], int, int]:
    """The sentences, and the columns of their tokens and their tags."""
    rows = [*_rows(path)]
    certain = [row for row in rows if not _is_remark(row)]
    data = _without_header(certain)
    tag_at = _choose_column(path, data, chosen)
    [(width, _)] = Counter(len(row.cells) for row in data).most_common(1)

    def is_tagged(row: _Row) -> bool:
        return len(row.cells) == width > tag_at and bool(TAG.fullmatch(row.cells[tag_at]))

    for row in (row for row in data if not (is_tagged(row) and row.cells[0])):
        place = f"{path}, line {row.line}"
        if len(row.cells) != width or width <= tag_at:
            raise SpanrefError(f"{place}: {len(row.cells)} columns, but most lines have {width}")
        if not row.cells[0]:
            raise SpanrefError(f"{place}: the first column is empty")
        message = f"{place}: expected a tag such as O, B-PER or I-PER in column {tag_at + 1}"
        raise QuotingError(f"{message}; found {row.cells[tag_at]!r}", message)
    # A line that starts with # is a token, such as a hashtag, if it has a tag in the right place.
    kept = groupby(filter(is_tagged, rows), lambda row: row.sentence)
    sentences = [[*own] for _, own in kept]
    numbered = tag_at > 1 and all(re.fullmatch("[0-9]+", row.cells[0]) for row in data)
    word_at = int(numbered)
    if empty := [row.line for own in sentences for row in own if not row.cells[word_at]]:
        raise SpanrefError(f"{path}, line {empty[0]}: the token is empty")
    return sentences, word_at, tag_at


def _choose_column(path: Path, rows: Sequence[_Row], chosen: int | None) -> int:
    if not (columns := _tag_columns(rows)):
        raise SpanrefError(
            f"{path}: expected a .jsonl file, a table of spans, a brat folder, or a CoNLL "
            "file with a column of tags such as O, B-PER and I-PER"
        )
    if chosen is not None and chosen - 1 in columns:
        return chosen - 1

    def has_phrases(at: int) -> bool:
        labels = {cell[2:] for row in rows for cell in row.cells[at : at + 1]} - {""}
        return bool(labels) and labels <= _PHRASES

    columns = [at for at in columns if not has_phrases(at)] or columns
    if len(columns) > 1:
        raise SpanrefError(
            f"{path}: columns {listing(str(at + 1) for at in columns)} all hold tags. Choose one "
            "with --tag-column, or `tag_column` in a study."
        )
    return columns[0]
