"""HIPE's historical corpora: named columns of tags, with documents and spacing marked."""

import re

from ..errors import SpanrefError
from ..parsing.annotations import Source
from ..parsing.columns import TokenLine, check_tags, check_width, choose_tag_column, column_values
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.notation import PADDING
from ..parsing.tagged import TaggedSentence, add_tags
from ..parsing.tokens import TokenOffsets
from ..text.tags import OUTSIDE

_HEADER = re.compile(r"\s*(?:# *global\.columns *= *)?(TOKEN[\t ]+NE-[^\r\n]*)", re.IGNORECASE)
_DOCUMENT_ID = re.compile(r"# *(?:\w+:)?document_id *= *(\S.*)")


@register_form
class Hipe(Form):
    name = "hipe"

    def recognises(self, file: InputFile) -> bool:
        return bool(_HEADER.match(file.text))

    def read(self, file: InputFile) -> Source:
        if not (found := _HEADER.match(file.text)):
            raise SpanrefError(f"{file.path}: expected a header such as TOKEN, NE-COARSE-LIT")
        header, source = found[1].upper().split(), Source()
        documents = _documents(file, source, header)
        rows = [row for document in documents.values() for row in document]
        layers = [at for at, heading in enumerate(header) if heading.startswith("NE-")]
        for _, cells in rows:
            for at in layers:
                cells[at] = OUTSIDE if cells[at] in PADDING else cells[at]
        columns = column_values(rows, len(header))
        filled = [at for at in layers if columns[at].keys() - {OUTSIDE}]
        tag_at = choose_tag_column(file, source, columns, filled or layers[:1])
        check_tags(file, rows, tag_at)
        tagged, flags_at = [], header.index("MISC") if "MISC" in header else None
        for name, document in documents.items():
            source.texts[name], offsets = _laid_out(document, tag_at, flags_at)
            source.tokens[name] = tuple((start, end) for start, end in offsets if start < end)
            tags = [cells[tag_at] for _, cells in document]
            tagged.append(TaggedSentence(file.place(document[0].line), name, offsets, tags))
        add_tags(source, tagged, file)
        source.columns = {"tokens": 1, "tags": tag_at + 1}
        return source


def _documents(file: InputFile, source: Source, header: list[str]) -> dict[str, list[TokenLine]]:
    """Where no comment names them, a blank line ends one, and they are numbered."""
    documents: dict[str, list[TokenLine]] = {}
    source.numbered, name = not any(map(_DOCUMENT_ID.match, file.lines)), "1"
    for number, line in enumerate(file.lines, 1):
        cells = [cell.strip(" ") for cell in line.rstrip(" \t").split("\t")]
        if found := _DOCUMENT_ID.match(line):
            if (name := found[1].strip()) in documents:
                raise SpanrefError(f"{file.place(number)}: document {name!r} appears twice")
        elif not line.strip():
            name = str(len(documents) + 1) if source.numbered else name
        elif line.upper().split() == header:
            source.skipped["header"] += 1
        elif line.startswith("#") and len(cells) == 1:
            source.skipped["comments"] += 1
        else:
            check_width(file, row := TokenLine(number, cells), len(header))
            documents.setdefault(name, []).append(row)
    return documents


def _laid_out(rows: list[TokenLine], tag_at: int, flags_at: int | None) -> tuple[str, TokenOffsets]:
    """A sentence a line. The sentence ends are automatic, so one inside an entity is ignored."""
    text, offsets, gap = "", [], ""
    for _, cells in rows:
        if gap == "\n" and cells[tag_at].startswith("I-"):
            gap = " "
        text += gap + cells[0]
        offsets.append((len(text) - len(cells[0]), len(text)))
        flags = [] if flags_at is None else cells[flags_at].split("|")
        gap = "" if "NoSpaceAfter" in flags else " "
        if "EndOfSentence" in flags:
            gap = "\n"
    return text, offsets
