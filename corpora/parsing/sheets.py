"""CSV and TSV files, as programs and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ..errors import QuotingError, SpanrefError
from .fields import plain_name
from .limits import MOST_OUTPUT

Columns = Mapping[str, Sequence[str]]
SheetRow = tuple[str, dict[str, str]]

_FORMULA = r"[=+@\t\r-]"
# A data frame writes 4 as 4.0. Three zeros could follow a thousands separator.
_WHOLE = re.compile(r"(-?[0-9]{1,12})([.,]00?)?")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
TITLE_LINES, _HEADER_WIDTH = 10, 10_000


@dataclass(frozen=True)
class Sheet:
    """A CSV or TSV file. `body` starts with the header, which comes after `skipped` lines."""

    path: Path
    body: str
    delimiter: str
    skipped: int
    columns: dict[str, int]
    header: list[str]

    def rows(self, *, quoted: bool = True, with_others: bool = False) -> Iterator[SheetRow]:
        """Each row's place, and its cells by role. `with_others`, the rest are there by heading."""
        csv.field_size_limit(max(csv.field_size_limit(), MOST_OUTPUT))
        reader = csv.reader(
            io.StringIO(self.body, newline=""),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            # Only the header can show that a space belongs to the delimiter, and not to a cell.
            skipinitialspace=bool(re.match(f"[^\r\n]*{self.delimiter} ", self.body)),
            strict=True,
        )
        place = f"{self.path}, line {self.skipped + 1}"
        try:
            header = next(reader)
            while True:
                place = f"{self.path}, line {self.skipped + reader.line_num + 1}"
                if (cells := next(reader, None)) is None:
                    return
                if not "".join(cells).strip():
                    continue
                if len(cells) <= max(self.columns.values()) or any(cells[len(header) :]):
                    raise SpanrefError(
                        f"{place}: {len(cells)} cells, but the header has {len(header)}"
                    )
                others = dict(zip(self.header, cells, strict=False)) if with_others else {}
                for at in self.columns.values() if with_others else ():
                    others.pop(self.header[at], None)
                yield place, others | {role: cells[at] for role, at in self.columns.items()}
        except csv.Error as error:
            raise SpanrefError(f"{place}: its quotation marks do not pair up ({error})") from None


def sheet_in(content: str, path: Path, required: Columns, optional: Columns) -> Sheet:
    """The header is the first line that names the `required` columns, under any delimiter."""
    at, faults = 0, []
    for skipped, line in enumerate(
        found[0] for found in islice(_LINE.finditer(content), TITLE_LINES)
    ):
        for delimiter in "\t,;" if line.strip() else "":
            cells = next(
                csv.reader([line[:_HEADER_WIDTH]], delimiter=delimiter, skipinitialspace=True)
            )
            names = [*map(plain_name, cells)]
            columns = _columns(names, {**required, **optional})
            if lacking := [role for role in required if role not in columns]:
                faults.append((len(lacking), -len(names), skipped, lacking[0], line.strip()[:200]))
                continue
            if twice := [names[n] for n in columns.values() if names.count(names[n]) > 1]:
                raise SpanrefError(f"{path}, line {skipped + 1}: two columns are named {twice[0]}")
            return Sheet(path, content[at:], delimiter, skipped, columns, names)
        at += len(line)
    if not faults:
        raise SpanrefError(f"{path}: the file is empty")
    *_, skipped, role, line = min(faults)
    message = (
        f"{path}, line {skipped + 1}: expected a header with the {role} column "
        f"({' or '.join(required[role])})"
    )
    raise QuotingError(f"{message}; found {line!r}", message)


def _columns(names: list[str], wanted: Columns) -> dict[str, int]:
    columns: dict[str, int] = {}
    for role, accepted in wanted.items():
        found = (names.index(name) for name in map(plain_name, accepted) if name in names)
        if (at := next((at for at in found if at not in columns.values()), None)) is not None:
            columns[role] = at
    return columns


def whole_number(cell: str, what: str, place: str) -> int:
    if not (found := _WHOLE.fullmatch(cell.strip())):
        raise QuotingError(
            f"{place}: the {what} {cell[:40]!r} is no whole number",
            f"{place}: the {what} is no whole number",
        )
    return int(found[1])


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and re.match(f"'+{_FORMULA}", cell) else cell


def as_sheet(rows: Iterable[Iterable[object]], delimiter: str, *, guarded: bool = False) -> str:
    """`guarded` puts an apostrophe before a cell that a spreadsheet would run as a formula."""

    def cell(value: object) -> str:
        if not isinstance(value, str):
            return "" if value is None else str(value)
        text = "'" * bool(guarded and re.match(f"'*{_FORMULA}", value)) + value
        # The csv module would leave a lone carriage return unquoted.
        return (
            '"' + text.replace('"', '""') + '"' if re.search(f'["\r\n{delimiter}]', text) else text
        )

    return "".join(delimiter.join(map(cell, row)) + "\n" for row in rows)
