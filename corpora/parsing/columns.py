"""Files with a token a line: which of their columns holds the tags."""

from collections import Counter
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from ..errors import QuotingError, SpanrefError, listing
from ..text.tags import OUTSIDE
from .annotations import Source
from .input_file import InputFile
from .notation import PADDING, is_tag, notation_of

# CoNLL-2000's phrase types, which the 2003 files have in a column beside the entities.
_PHRASES = {"NP", "VP", "PP", "ADVP", "ADJP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
_PHRASES |= {"NC", "VC", "PC"}


class TokenLine(NamedTuple):
    line: int
    cells: list[str]


def column_values(rows: Sequence[TokenLine], width: int) -> list[Counter[str]]:
    full = [row.cells for row in rows if len(row.cells) == width]
    return [Counter(map(itemgetter(at), full)) for at in range(width)]


def tag_columns(columns: Sequence[Counter[str]]) -> list[int]:
    """Those that may hold the entities. The first is more often one of tokens."""
    later = [at for at in range(1, len(columns)) if _is_mostly_tags(columns[at])]
    if len(columns) > 2 and len(columns[0]) > 2 and all(map(is_tag, columns[0])):
        later.insert(0, 0)
    if entities := [at for at in later if not _has_phrases(columns[at])]:
        # Beside standard tags, a column of B, M, E and S marks words or parts of speech.
        if any(is_tag(value) and value != OUTSIDE for at in entities for value in columns[at]):
            return [at for at in entities if any(map(is_tag, columns[at]))]
        return entities
    if len(columns) > 1 and not later and _is_mostly_tags(columns[0]):
        return [0]
    bare = [at for at in range(1, len(columns)) if at not in later and _has_labels(columns[at])]
    if not (bare or later) and len(columns) > 1 and _has_labels(columns[0]):
        return [0]
    return bare or later


def _is_mostly_tags(values: Counter[str]) -> bool:
    """Padding aside, since an inner layer of entities is nearly all padding."""
    padding = sum(values[value] for value in PADDING)
    tags, has_prefixes = notation_of(values)
    if not has_prefixes:
        return 2 * values[OUTSIDE] >= values.total()
    tagged = sum(values[value] for value in tags if value not in PADDING)
    return tagged > 0 and 2 * tagged >= values.total() - padding


def _has_labels(values: Counter[str]) -> bool:
    """Bare labels, such as PER, are told from words and parts of speech by the O among them."""
    return 0 < values.total() <= 5 * values[OUTSIDE]


def _has_phrases(values: Counter[str]) -> bool:
    labels = {value[2:] for value in values} - {""}
    return bool(labels) and labels <= _PHRASES


def choose_tag_column(
    file: InputFile, source: Source, columns: Sequence[Counter[str]], candidates: Sequence[int]
) -> int:
    chosen, layout = file.layout.tag_column, file.layout
    if file.predicted and "tag_column" in layout.shared:  # It was named for the gold.
        others = (at + 1 for at in candidates if at + 1 != chosen and len(candidates) > 1)
        source.rivals = {f"column {at}": f"{file.flag('tag_column')} {at}" for at in others}
    if chosen is not None:
        values = columns[chosen - 1] if 0 < chosen <= len(columns) else Counter[str]()
        if chosen - 1 in candidates or _is_mostly_tags(values) or _has_labels(values):
            source.options.add("tag_column")
            return chosen - 1
        # A column that was named for another file need not be in this one.
        if "tag_column" not in layout.shared or len(candidates) != 1:
            fault = f"column {chosen} holds no tags" if values else f"it has no column {chosen}"
            where = listing(str(at + 1) for at in candidates) or "none"
            raise SpanrefError(f"{file.path}: {fault}. Its columns of tags: {where}.")
    if not candidates:
        raise SpanrefError(
            f"{file.path}: expected a column of tags such as O, B-PER and I-PER, without quotes, "
            "and tabs or spaces between columns"
        )
    if len(candidates) > 1:
        raise SpanrefError(
            f"{file.path}: columns {listing(str(at + 1) for at in candidates)} all hold tags. "
            f"Choose one with {file.flag('tag_column')}, or `tag_column` in a study."
        )
    return candidates[0]


def check_width(file: InputFile, row: TokenLine, width: int) -> None:
    if len(row.cells) != width:
        raise SpanrefError(
            f"{file.place(row.line)}: {len(row.cells)} columns, but most lines have {width}"
        )


def check_tags(file: InputFile, rows: Sequence[TokenLine], at: int) -> None:
    values = {row.cells[at] for row in rows}
    tags = notation_of(values).tags
    if values <= tags.keys():
        return
    for line, cells in rows:
        if cells[at] not in tags:
            message = f"{file.place(line)}: expected a tag such as O, B-PER or I-PER"
            message += f" in column {at + 1}"
            raise QuotingError(f"{message}; found {cells[at]!r}", message)
