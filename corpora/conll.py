"""CoNLL files: a token and its tag on each line, and a blank line after each sentence."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, get_args

from .annotations import Annotation, Source
from .errors import QuotingError, SpanrefError, listing, unknown
from .files import read_text
from .model import Document
from .sentences import Sentence, with_gold
from .tags import TAG, Decoding, Scheme, decode_tags, encode_tags, illegal_transitions, scheme_of

log = logging.getLogger("spanref")

_DOCSTART = "-DOCSTART-"
_HEADINGS = {"tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags"}
# CoNLL-2000's phrase types, which the 2003 files have in a column beside the entities.
_PHRASES = {"NP", "VP", "PP", "ADVP", "ADJP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
_PHRASES |= {"NC", "VC", "PC"}


@dataclass(frozen=True)
class Conll:
    """How to read a CoNLL file.

    `scheme` defaults to BIOES if the file has such tags, and otherwise to IOB2. `tag_column`,
    from 1, chooses among several. Each sentence is a document, unless `by_document` joins
    those between -DOCSTART- lines.
    """

    decoding: Decoding = "lenient"
    scheme: Scheme | None = None
    tag_column: int | None = None
    by_document: bool = False

    def __post_init__(self) -> None:
        if self.decoding not in get_args(Decoding):
            raise SpanrefError(unknown("decoding", self.decoding, get_args(Decoding)))
        if self.scheme is not None and self.scheme not in get_args(Scheme):
            raise SpanrefError(unknown("scheme", self.scheme, get_args(Scheme)))


class _Row(NamedTuple):
    line: int
    document: int
    sentence: int
    cells: list[str]


def looks_like_conll(path: Path) -> bool:
    """For a .tsv, which may also be a table of spans."""
    return bool(_tag_columns(_without_header([row for row in _rows(path) if not _is_remark(row)])))


def read_conll(path: Path, options: Conll) -> Source:
    """Documents are numbered from 1. Their text has a sentence a line, with spaced tokens."""
    sentences, word_at, tag_at = _layout(path, options)
    found = scheme_of(row.cells[tag_at] for rows in sentences for row in rows)
    scheme = options.scheme or found
    if found == "bioes" and scheme != found:
        raise SpanrefError(f"{path}: it has BIOES tags, so its scheme is not {scheme}")
    if options.by_document and not sentences[-1][0].document:
        raise SpanrefError(f"{path}: no {_DOCSTART} line marks its documents")
    source, illegal = Source(), Counter[str]()
    groups = groupby(sentences, lambda rows: rows[0].document if options.by_document else rows[0])
    for number, (_, own) in enumerate(groups, 1):
        name, lines, tokens = str(number), [], []
        for rows in own:
            words, tags = ([row.cells[at] for row in rows] for at in (word_at, tag_at))
            sentence = Sentence(words, [*_offsets(words, tokens[-1][1] + 1 if tokens else 0)])
            source.annotations += [
                Annotation(f"{path}, line {rows[0].line}", name, span, None)
                for span in sentence.in_document(decode_tags(tags, scheme, options.decoding))
            ]
            illegal += {str(rows[0].line): illegal_transitions(tags, scheme)}
            lines.append(" ".join(words))
            tokens += sentence.offsets
        source.texts[name], source.tokens[name] = "\n".join(lines), tuple(tokens)
    source.tagging = {
        "scheme": scheme,
        "decoding": options.decoding,
        "illegal_transitions": illegal.total(),
    }
    if illegal:
        advice = " If the file is IOB1, set its scheme." * (found == "iob2" and not options.scheme)
        log.warning(
            f"{path}: transitions that {scheme.upper()} forbids: {illegal.total()}, in the "
            f"sentences at line {listing(illegal, 3)}. Decoding is {options.decoding}.{advice}"
        )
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
    return (
        "".join(f"{word}\t{tag}\n" for word, tag in zip(sentence.words, tags, strict=True)) + "\n"
    )


def _offsets(words: list[str], start: int) -> Iterator[tuple[int, int]]:
    for word in words:
        yield start, start + len(word)
        start += len(word) + 1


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


def _layout(path: Path, options: Conll) -> tuple[list[list[_Row]], int, int]:
    """The sentences, and the columns of their tokens and their tags."""
    rows = [*_rows(path)]
    certain = [row for row in rows if not _is_remark(row)]
    data = _without_header(certain)
    tag_at = _choose_column(path, data, options.tag_column)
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
            f"{path}: expected a .jsonl file, a .tsv table of spans, a brat folder, or a CoNLL "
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
