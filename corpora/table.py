"""Annotation TSVs, as the shared tasks publish them: a header, then one span a row."""

import csv
import io
import re
from pathlib import Path

from .annotations import Annotation, Source
from .errors import QuotingError, SpanrefError
from .files import read_text
from .model import Span

_COLUMNS = {
    "document": ("filename", "document", "doc_id", "id"),
    "label": ("label",),
    "start": ("start_span", "off0", "start"),
    "end": ("end_span", "off1", "end"),
    "mention": ("text", "span", "mention"),
}
# A data frame writes 4 as 4.0.
_OFFSET = re.compile(r"-?[0-9]{1,12}(\.0+)?")


def read_table(path: Path) -> Source:
    """Some tasks quote cells as CSV does and some never do. The offsets tell which."""
    content = read_text(path)
    readings: list[list[Annotation]] = []
    failures: list[SpanrefError] = []
    for quoted in (False, True):
        try:
            readings.append(_rows(path, content, quoted))
        except SpanrefError as failure:
            failures.append(failure)
    if not readings:
        raise failures[-1]
    rows = min(readings, key=_misfits)
    return Source(dict.fromkeys(row.document_id for row in rows), rows)


def has_header(path: Path) -> bool:
    first = read_text(path).lstrip().partition("\n")[0]
    return any(cell.strip(' "\r').lower() in _COLUMNS["start"] for cell in first.split("\t")[1:])


def _misfits(rows: list[Annotation]) -> int:
    return sum(
        (
            row.mention is not None
            and row.span.end - row.span.start not in (len(row.mention), len(row.mention.strip()))
        )
        + row.document_id.startswith('"')
        + row.span.label.startswith('"')
        for row in rows
    )


def _rows(path: Path, content: str, quoted: bool) -> list[Annotation]:
    reader = csv.reader(
        io.StringIO(content, newline=""),
        delimiter="\t",
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    try:
        lines = [(f"{path}, line {reader.line_num}", row) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise SpanrefError(f"{path}, line {reader.line_num}: {error}") from None
    if not lines:
        raise SpanrefError(f"{path}: the file is empty")
    header = lines[0][1]
    columns = _find_columns(*lines[0])
    rows = []
    for place, cells in lines[1:]:
        if len(cells) <= max(columns.values()) or any(cells[len(header) :]):
            raise SpanrefError(f"{place}: {len(cells)} cells, but the header has {len(header)}")
        cell = {role: cells[index] for role, index in columns.items()}
        for role in ("start", "end"):
            if not _OFFSET.fullmatch(cell[role].strip()):
                raise QuotingError(
                    f"{place}: the {role} offset {cell[role]!r} is no whole number",
                    f"{place}: the {role} offset is no whole number",
                )
        span = Span(int(float(cell["start"])), int(float(cell["end"])), cell["label"].strip())
        rows.append(Annotation(place, cell["document"].strip(), span, cell.get("mention")))
    return rows


def _find_columns(place: str, header: list[str]) -> dict[str, int]:
    names = [name.strip().lower() for name in header]
    columns = {}
    for role, accepted in _COLUMNS.items():
        if found := [name for name in accepted if name in names]:
            columns[role] = names.index(found[0])
        elif role != "mention":
            message = (
                f"{place}: expected a tab-separated header with a {role} column "
                f"({' or '.join(accepted)})"
            )
            raise QuotingError(f"{message}; found {header}", message)
    return columns
