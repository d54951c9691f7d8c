"""CoNLL-U, with entity tags in its MISC column, as in name=B-PER, or in a column of their own."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby

from ..errors import SpanrefError
from ..parsing.annotations import Source
from ..parsing.columns import (
    TokenLine,
    check_tags,
    check_width,
    choose_tag_column,
    column_values,
    tag_columns,
)
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.notation import PADDING, is_tag
from ..parsing.tagged import TaggedSentence, add_tags
from ..parsing.tokens import TokenOffsets, located
from ..text.tags import OUTSIDE

_FORM, _MISC = 1, 9
# After the comments, a word or a multi-word token with at least the ten standard columns.
_OPENING = re.compile(r"(?:(?:#[^\r\n]*|[ \t]*)[\r\n])*+[0-9]+(?:-[0-9]+)?(?:\t[^\t\r\n]*){9}")
_ID = re.compile(r"([0-9]{1,9})(?:([-.])([0-9]{1,9}))?")
_ENTITY_KEYS = ("name", "ne", "ner", "entity", "namedentity")


@dataclass
class _Sentence:
    document: int
    text: str | None = None
    words: list[TokenLine] = field(default_factory=list)
    # Each token as it is written, with how many words it stands for.
    tokens: list[tuple[TokenLine, int]] = field(default_factory=list)


@register_form
class ConllU(Form):
    name = "conllu"

    def recognises(self, file: InputFile) -> bool:
        """Ten plain columns, one of them of tags, are left to `conll`."""
        if file.is_structured or not _OPENING.match(file.text):
            return False
        rows = [TokenLine(0, line.split("\t")) for line in file.lines if line[:1].isdigit()]
        if not (rows := [row for row in rows if len(row.cells) > _MISC]):
            return False
        if any(re.fullmatch("[0-9]+[-.][0-9]+", cells[0]) for _, cells in rows):
            return any(cells[0].isdigit() for _, cells in rows)
        return bool(_tag_keys(rows)) or not tag_columns(column_values(rows, len(rows[0].cells)))

    def read(self, file: InputFile) -> Source:
        source = Source(numbered=True, options={"by_document"})
        sentences = _sentences(file, source)
        tags = iter(_tags(file, source, [row for each in sentences for row in each.words]))
        groups = [[sentence] for sentence in sentences]
        if file.layout.by_document:
            if not sentences[-1].document:
                raise SpanrefError(f"{file.path}: no `# newdoc` line marks its documents")
            groups = [[*group] for _, group in groupby(sentences, lambda each: each.document)]
        tagged = []
        for number, group in enumerate(groups, 1):
            name, lines, tokens, at = str(number), [], [], 0
            for sentence in group:
                text, offsets = _laid_out(sentence)
                offsets = [(at + start, at + end) for start, end in offsets]
                place = file.place(sentence.words[0].line)
                tagged.append(TaggedSentence(place, name, offsets, [next(tags) for _ in offsets]))
                lines.append(text)
                tokens += [(start, end) for start, end in offsets if start < end]
                at += len(text) + 1
            source.texts[name], source.tokens[name] = "\n".join(lines), (*dict.fromkeys(tokens),)
        add_tags(source, tagged, file)
        return source


def _sentences(file: InputFile, source: Source) -> list[_Sentence]:
    sentences, width, words_due = [_Sentence(0)], 0, 0
    for number, line in enumerate(file.lines, 1):
        sentence = sentences[-1]
        if not line.strip():
            if sentence.words:
                sentences.append(_Sentence(sentence.document))
            words_due = 0
        elif line.startswith("#"):
            source.skipped["comments"] += 1
            key, _, value = line[1:].partition("=")
            if key.strip() == "text":
                sentence.text = value.strip()
            elif key.split()[:1] == ["newdoc"]:
                sentence.document += 1
        else:
            row = TokenLine(number, line.rstrip(" \t").split("\t"))
            width = width or max(len(row.cells), _MISC + 1)
            check_width(file, row, width)
            if not (found := _ID.fullmatch(row.cells[0])):
                raise SpanrefError(f"{file.place(number)}: expected a word's number first")
            if found[2] == ".":
                source.skipped["empty nodes"] += 1
            elif found[2] == "-":
                words_due = max(0, int(found[3]) - int(found[1]) + 1)
                sentence.tokens.append((row, 0))
            else:
                sentence.words.append(row)
                token, words = sentence.tokens.pop() if words_due else (row, 0)
                sentence.tokens.append((token, words + 1))
                words_due = max(0, words_due - 1)
    if not sentences[0].words:
        raise SpanrefError(f"{file.path}: no documents")
    return [sentence for sentence in sentences if sentence.words]


def _misc(row: TokenLine) -> dict[str, str]:
    """A tag with no key, as in B-PER|SpaceAfter=No, has the empty one."""
    items = row.cells[_MISC].split("|")
    pairs = {key: value for key, equals, value in (item.partition("=") for item in items) if equals}
    tags = [item for item in items if is_tag(item)]
    return pairs | {"": "|".join(tags)} if tags else pairs


def _tag_keys(rows: list[TokenLine]) -> list[str]:
    """The keys in MISC whose values are tags. Those that usually hold entities go first."""
    values: dict[str, Counter[str]] = {}
    for row in rows:
        for key, value in _misc(row).items():
            values.setdefault(key, Counter())[value] += 1
    if values.keys() == {""}:
        return []
    keys = [key for key in values if tag_columns([Counter(), values[key]])]
    return [key for key in keys if key.lower() in _ENTITY_KEYS] or keys


def _tags(file: InputFile, source: Source, rows: list[TokenLine]) -> list[str]:
    declared = file.layout.fields.get("tags")
    keys = [declared] if declared else _tag_keys(rows)
    columns = column_values(rows, len(rows[0].cells))
    candidates = [at for at in tag_columns(columns) if not (keys and at == _MISC)]
    if not (keys or candidates):
        raise SpanrefError(
            f"{file.path}: it is CoNLL-U with no entity tags, such as name=B-PER in column 10"
        )
    if not declared and candidates and (not keys or file.layout.tag_column):
        at = choose_tag_column(file, source, columns, candidates)
        check_tags(file, rows, at)
        source.columns = {"tokens": _FORM + 1, "tags": at + 1}
        return [cells[at] for _, cells in rows]
    if len(keys) > 1 or (candidates and not declared):
        raise SpanrefError(
            f"{file.path}: it has several layers of tags. Choose a key of column 10 with "
            f"{file.flag('field')} tags=KEY, or a column with {file.flag('tag_column')}."
        )
    values = [_misc(row).get(keys[0]) for row in rows]
    if not any(values):
        raise SpanrefError(f"{file.path}: column 10 has no key {keys[0]}")
    source.columns = {"tokens": _FORM + 1, "tags": f"{_MISC + 1} {keys[0]}".strip()}
    source.options.add("fields.tags")
    return [value if value and value not in PADDING else OUTSIDE for value in values]


def _laid_out(sentence: _Sentence) -> tuple[str, TokenOffsets]:
    """Its text, and each word's offsets. The words of `del` share its offsets."""
    forms = [row.cells[_FORM] for row, _ in sentence.tokens]
    text = sentence.text
    if text is None or (found := located(forms, text)) is None:
        text, found = "", []
        for form, (row, _) in zip(forms, sentence.tokens, strict=True):
            found.append((len(text), len(text) + len(form)))
            text += form if _misc(row).get("SpaceAfter") == "No" else f"{form} "
        text = text[: found[-1][1]]
    offsets: TokenOffsets = []
    for form, (start, end), (_, count) in zip(forms, found, sentence.tokens, strict=True):
        words = [row.cells[_FORM] for row in sentence.words[len(offsets) : len(offsets) + count]]
        parts = located(words, form) or [(0, end - start)] * count
        offsets += [(start + first, start + last) for first, last in parts]
    return text, offsets
