"""CoNLL files: a token and its tag on each line, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from ..errors import SpanrefError
from ..model import Document
from ..parsing.annotations import Source
from ..parsing.columns import TokenLine, check_tags, check_width, choose_tag_column
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.notation import is_tag
from ..parsing.tagged import add_tagged_documents
from ..parsing.token_lines import DOCSTART, TokenLines, token_lines
from ..parsing.tokens import Tokenised, are_characters
from ..text.sentences import Sentence, by_cause, sentences_of, with_gold
from ..text.tags import Scheme, encode_tags

_TOKEN_HEADINGS = ("token", "tokens", "word", "words", "form", "char", "text")
_SENTENCE_HEADING = re.compile(r"(?i)sent(ence)?[ _-]?(#|id|idx|no|num|number)")
_QUOTED = re.compile(r'"(?:[^"]|"")+"')
_POSITION = re.compile(r"[0-9]+([-.:,_/][0-9]+)*")


@register_form
class Conll(Form):
    name = "conll"
    general = True

    def recognises(self, file: InputFile) -> bool:
        return not file.is_structured and bool(file.once(token_lines).tag_columns)

    def read(self, file: InputFile) -> Source:
        """Documents are numbered from 1."""
        lines, source = file.once(token_lines), Source(numbered=True)
        tag_at = choose_tag_column(file, source, lines.columns, lines.tag_columns)
        token_at = _token_column(file, lines, tag_at)
        rows = [row for _, sentence in lines.sentences for row in sentence]
        for row in rows:
            if len(row.cells) != len(lines.columns):
                _restore_blank_token(file, row, token_at, len(lines.columns))
        check_tags(file, rows, tag_at)
        if spelled := _respelled(lines.columns[token_at]):
            for _, cells in rows:
                cells[token_at] = spelled.get(cells[token_at], cells[token_at])
        marked = lines.sentences
        named = [at for at, name in enumerate(lines.header) if _SENTENCE_HEADING.fullmatch(name)]
        if named and named[0] < len(lines.columns) and file.path.suffix.lower() == ".csv":
            marked = [(0, sentence) for sentence in _by_sentence_id(rows, named[0])]
        elif len(marked) == 1:
            groupings = (_by_sentence_id(rows, at) for at in reversed(range(token_at)))
            found = next((own for own in groupings if 1 < len(own) <= len(rows) / 2), [rows])
            marked = [(marked[0][0], sentence) for sentence in found]
        documents, tags = [], []
        for number, sentences in enumerate(_documents(file, marked), 1):
            places = [file.place(sentence[0].line) for sentence in sentences]
            words = [[row.cells[token_at] for row in sentence] for sentence in sentences]
            values = [[row.cells[tag_at] for row in sentence] for sentence in sentences]
            documents.append(Tokenised(places[0], str(number), words))
            tags.append([*zip(places, values, strict=True)])
            if file.predicted:
                source.token_lines[str(number)] = [row.line for rows in sentences for row in rows]
        add_tagged_documents(source, documents, tags, file)
        source.columns = {"tokens": token_at + 1, "tags": tag_at + 1}
        source.skipped.update(comments=lines.comments, header=int(bool(lines.header)))
        source.options |= {"by_document", "fields.tokens"}
        return source


def _by_sentence_id(rows: list[TokenLine], at: int) -> list[list[TokenLine]]:
    """A table saved from a data frame has no blank lines, but a column that names the sentence."""
    sentences: list[list[TokenLine]] = []
    last = None
    for row in rows:
        name = row.cells[at]
        if _POSITION.fullmatch(name):
            name = name.rpartition("-")[0] or name
        if not sentences or name not in ("", last):
            sentences.append([])
            last = name
        sentences[-1].append(row)
    return sentences


def _documents(
    file: InputFile, sentences: list[tuple[int, list[TokenLine]]]
) -> list[list[list[TokenLine]]]:
    if not file.layout.by_document:
        return [[rows] for _, rows in sentences]
    if not sentences[-1][0] and not file.is_in_a_folder:
        raise SpanrefError(f"{file.path}: no {DOCSTART} line marks its documents")
    groups = groupby(sentences, lambda sentence: sentence[0])
    return [[rows for _, rows in group] for _, group in groups]


def _token_column(file: InputFile, lines: TokenLines, tag_at: int) -> int:
    """The one that is named, or else the first that does more than number or name its rows."""
    width, header = len(lines.columns), [cell.lower() for cell in lines.header]
    others = [at for at in range(width) if at != tag_at]
    if not others:
        raise SpanrefError(f"{file.path}: it has tags, but no column of tokens")
    if (declared := file.layout.fields.get("tokens")) is not None:
        for at in others:
            if declared.lower() in (str(at + 1), *header[at : at + 1]):
                return at
        raise SpanrefError(f"{file.path}: it has no column {declared} that could hold tokens")
    if len(header) == width:
        for heading in _TOKEN_HEADINGS:
            if heading in header and not _is_numbering(lines.columns[header.index(heading)]):
                return header.index(heading)
    others = [at for at in others if not all(map(is_tag, lines.columns[at]))] or others
    # Columns after the tags are more often features than tokens.
    before = [at for at in others if at < tag_at] or others
    for at in before[:-1]:
        if not (_is_numbering(lines.columns[at]) or _names_sentences(lines, at)):
            return at
    last, after = before[-1], [at for at in others if at > tag_at]
    if last < tag_at and after and _counts_up(lines, last):
        return after[0]
    return last


def _is_numbering(values: Counter[str]) -> bool:
    """As in 7, 1-7 or w7."""
    if all(map(_POSITION.fullmatch, values)):
        return True
    stem = re.sub("[0-9]+", "0", next(iter(values)))
    return len(values) > 2 and all(re.sub("[0-9]+", "0", value) == stem for value in values)


def _counts_up(lines: TokenLines, at: int) -> bool:
    return len(lines.columns[at]) > 1 and all(map(_POSITION.fullmatch, lines.columns[at]))


def _names_sentences(lines: TokenLines, at: int) -> bool:
    """Whether it never changes within a sentence, or is mostly filled in once for each."""
    if 2 * lines.columns[at][""] > lines.columns[at].total():
        return True
    longer = [rows for _, rows in lines.sentences if len(rows) > 1]
    return bool(longer) and all(
        cells[at : at + 1] == rows[0].cells[at : at + 1] for rows in longer for _, cells in rows
    )


def _restore_blank_token(file: InputFile, row: TokenLine, token_at: int, width: int) -> None:
    """A token that is a space, or nothing, is lost where spaces split the columns."""
    line = file.lines[row.line - 1]
    if token_at == 0:
        has_room = line.startswith(" ") and "\t" not in line
    else:
        has_room = token_at == width - 1 and line.endswith((" ", "\t"))
    if has_room and len(row.cells) == width - 1:
        row.cells.insert(token_at, "")
    check_width(file, row, width)


def _respelled(tokens: Counter[str]) -> dict[str, str]:
    """The tokens that the file writes otherwise than the text has them."""
    quoted = [token for token in tokens if '"' in token]
    # Spreadsheets and pandas quote a cell that has a quotation mark or a comma.
    if {'""""', '","'} & {*quoted} and all(map(_QUOTED.fullmatch, quoted)):
        return {token: token[1:-1].replace('""', '"') for token in quoted}
    # Weibo NER follows each character with its position in its word.
    if all(token[1:].isdigit() for token in tokens):
        characters = Counter(token[0] for token in tokens.elements())
        return {token: token[0] for token in tokens} if are_characters(characters) else {}
    return {}


def as_conll(corpus: Sequence[Document], scheme: Scheme = "iob2") -> tuple[str, dict[str, int]]:
    """Also counts the spans that tags cannot express, by cause."""
    documents, lost = [], Counter[str]()
    for document in corpus:
        sentences, left_out = with_gold(document, join_sentences=True)
        documents.append("".join(_lines(sentence, scheme) for sentence in sentences))
        lost += left_out
    is_a_sentence_each = all(len(sentences_of(document)) == 1 for document in corpus)
    marker = "" if is_a_sentence_each else f"{DOCSTART}\tO\n\n"
    content = "".join(marker + document for document in documents)
    return content, {cause: count for cause, count in by_cause(lost).items() if count}


def _lines(sentence: Sentence, scheme: Scheme) -> str:
    tags = encode_tags(sentence.spans, len(sentence.words), scheme)
    words = (re.sub("[\t\r\n]", " ", word).strip(" ") or " " for word in sentence.words)
    return "".join(f"{word}\t{tag}\n" for word, tag in zip(words, tags, strict=True)) + "\n"
