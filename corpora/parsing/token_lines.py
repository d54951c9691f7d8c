"""The lines of a CoNLL file, sorted into tokens, comments and a header."""

import csv
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice, takewhile

from ..text.tags import OUTSIDE
from .columns import TokenLine, column_values, tag_columns
from .input_file import InputFile
from .notation import is_tag, notation_of
from .sheets import TITLE_LINES

DOCSTART = "-DOCSTART-"
_TAG_HEADING = re.compile(
    r"(?i)((ner?|bio|iob2?|entity|gold|true|pred(icted)?)[-_ ]?)?(tag|label)s?|ner|bio|iob2?"
    r"|gold|pred(icted|iction)?"
)
_HASHTAG = re.compile(r"#(?!(begin|end)$)[^\s#]+")


@dataclass
class TokenLines:
    """A file with a token on each line.

    `sentences` pairs each sentence with the number of document markers before it. `columns` counts
    the values of each column, and `tag_columns` are those that may hold tags.
    """

    sentences: list[tuple[int, list[TokenLine]]] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    comments: int = 0
    columns: list[Counter[str]] = field(default_factory=list)
    tag_columns: list[int] = field(default_factory=list)


def token_lines(file: InputFile) -> TokenLines:
    found, blocks = TokenLines(), _blocks(*_as_csv(file))
    rows = [row for _, block in blocks for row in block]
    certain = [row for row in rows if row.cells[0][:1] != "#"]
    has_remarks = len(certain) < len(rows)
    header = certain.pop(0) if certain and _is_header(certain) else None
    if not certain:  # Every token may be a hashtag.
        certain = [row for row in rows if is_tag(row.cells[-1]) and "=" not in row.cells]
    if not certain:
        return found
    width = _width(file, certain, rows)
    found.columns = column_values(certain, width)
    found.tag_columns = tag_columns(found.columns)
    found.header = header.cells if header else []
    tags = {at: notation_of(found.columns[at]).tags for at in found.tag_columns}

    def is_token(row: TokenLine, follows_a_token: bool) -> bool:
        """A line that starts with # may be a hashtag, even if something is wrong with it."""
        cells, line = row.cells, file.lines[row.line - 1]
        if len(cells) == width and any(is_tag(cells[at]) or cells[at] in tags[at] for at in tags):
            return True
        if "=" in line or not (cells[0] == "#" or _HASHTAG.fullmatch(cells[0])):
            return False
        if len(cells) <= width + (cells[0] != "#") and any(map(is_tag, cells[1:])):
            return True
        if cells[0] == "#":
            return False
        is_full = len(cells) == width and ("\t" in line or cells[-1].isupper())
        is_cut_short = 1 < len(cells) < width and cells[1] in found.columns[1]
        return follows_a_token or is_full or is_cut_short

    for document, block in blocks:
        kept = block
        if has_remarks or header:
            kept = []
            for row in block:
                if row is header:
                    continue
                # A header may itself start with #.
                if row.cells[0][:1] != "#" or (
                    is_token(row, bool(kept)) and not (row is rows[0] and _is_header([row]))
                ):
                    kept.append(row)
                else:
                    found.comments += 1
        if kept:
            found.sentences.append((document, kept))
    return found


def _as_csv(file: InputFile) -> tuple[list[str], str | None]:
    """The lines, with any title blanked, and the delimiter if they are CSV.

    That shows in the first row with a tag or its heading in a cell.
    """
    filled = (at for at, line in enumerate(file.lines) if line.strip())
    for at in islice(filled, TITLE_LINES if file.path.suffix.lower() == ".csv" else 1):
        line = file.lines[at]
        if "\t" in line or any(map(is_tag, line.split(" "))) or line.startswith("# "):
            break
        for comma in ",;":
            cells = _csv_cells(line, comma)
            if len(cells) > 1 and any(map(_TAG_HEADING.fullmatch, cells)):
                return [""] * at + file.lines[at:], comma
            if len(cells) > 1 and any(map(is_tag, cells)):
                return file.lines, comma
    return file.lines, None


def _csv_cells(line: str, comma: str) -> list[str]:
    cells = line.split(comma)
    if '"' in line and len(line) < csv.field_size_limit():
        cells = next(csv.reader([line], delimiter=comma))
    return [cell.strip(" ") or cell for cell in cells] if any(cells) else []


def _blocks(lines: list[str], comma: str | None) -> list[tuple[int, list[TokenLine]]]:
    blocks, rows, document = [], [], 0
    for number, line in enumerate(lines, 1):
        line = line.rstrip(" \t")
        # Not str.split(), since a token can be a no-break space.
        if comma:
            cells = _csv_cells(line, comma)
        elif "\t" not in line:
            cells = line.split(" ")
            if "" in cells:
                cells = [cell for cell in cells if cell]
        elif " " in line:
            cells = [cell.strip(" ") or cell for cell in line.split("\t")]
        else:
            cells = line.split("\t")
        is_marker = DOCSTART in line and any(cell.startswith(DOCSTART) for cell in cells[:2])
        if cells and not (is_marker and not line.startswith("#")):
            rows.append(TokenLine(number, cells))
            continue
        if rows:
            blocks.append((document, rows))
        rows, document = [], document + is_marker
    return [*blocks, (document, rows)]


def _width(file: InputFile, rows: list[TokenLine], every_row: list[TokenLine]) -> int:
    """That of most `rows`, once ragged ones are evened."""
    widths = Counter([len(row.cells) for row in rows])
    if len(widths) > 1 and (width := _ragged_width(rows)):
        for _, cells in every_row:
            if len(cells) > width and is_tag(cells[width - 1]):
                cells[width - 1 :] = ["|".join(takewhile(is_tag, cells[width - 1 :]))]
        return width
    if len(widths) > 1:  # A line that opens with a space may have a blank token.
        flush = Counter(len(c) for line, c in rows if not file.lines[line - 1].startswith(" "))
        widths = flush or widths
    return widths.most_common(1)[0][0]


def _ragged_width(rows: list[TokenLine]) -> int | None:
    """The column of tags, if only an entity's rows go on after it: with inner tags, or links."""
    outside = Counter(len(cells) for _, cells in rows if cells[-1] == OUTSIDE)
    if not outside or (width := outside.most_common(1)[0][0]) < 2:
        return None
    ends = [cells[width - 1 :] for _, cells in rows if len(cells) > width]
    # An O among them would be a column that some rows have lost, as of predictions.
    is_ragged = all(is_tag(end[0]) and OUTSIDE not in end[:2] for end in ends)
    return width if ends and is_ragged else None


def _is_header(rows: list[TokenLine]) -> bool:
    first = rows[0].cells
    headings = [at for at, cell in enumerate(first) if _TAG_HEADING.fullmatch(cell)]
    if not headings or len(first) < 2 or any(map(is_tag, first)):
        return False
    # Otherwise it is a word, or a bare label, that only looks like a heading.
    below = [Counter(cells[at] for _, cells in rows[1:] if at < len(cells)) for at in headings]
    return any(
        first[at] not in values and (not values or bool(notation_of(values).tags))
        for at, values in zip(headings, below, strict=True)
        if at or tag_columns([values, Counter()])
    )
