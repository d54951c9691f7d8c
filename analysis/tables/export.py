"""Tables as CSV, Markdown and LaTeX. Names from a study or a corpus stay text in each."""

import re
from collections.abc import Iterable
from itertools import starmap

from ...corpora.parsing.sheets import as_sheet
from .latex import to_latex
from .table import Cell, Table
from .table_file import TableFile


def table_files(name: str, table: Table) -> dict[str, TableFile]:
    """By path. `name` is the path below the folder of tables."""
    shown = table.without_empty_columns()
    files = {"csv": to_csv(table), "md": to_markdown(shown), "tex": to_latex(name, shown)}
    return {f"tables/{name}.{kind}": file for kind, file in files.items()}


def to_csv(table: Table) -> TableFile:
    """Unrounded numbers, a column each. The axes that all rows share are columns too."""
    records = [dict(table.fixed) for _ in table.rows]
    for number, heading in enumerate(table.header):
        cells = [row[number] for row in table.rows]
        if number in table.published_columns:
            heading = f"{table.header[number - 1]} published"
        endings = dict.fromkeys(ending for cell in cells for ending in cell.values)
        for ending in endings or [""]:
            column = f"{heading} {ending}".strip()
            while column in records[0]:
                column += "_"
            for record, cell in zip(records, cells, strict=True):
                record[column] = cell.values.get(ending) if endings else cell.text
    return TableFile.of(as_csv(records[:1]), [as_csv([record.values()]) for record in records])


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    return as_sheet(rows, ",", guarded=True)


def to_markdown(table: Table) -> TableFile:
    def line(texts: Iterable[str]) -> str:
        return f"| {' | '.join(texts)} |\n"

    def entry(number: int, cell: Cell) -> str:
        stars = "**" if cell.is_best else "*" if number in table.published_columns else ""
        return f"{stars}{_markdown(cell.text)}{stars}{_markdown(cell.mark)}"

    rule = ["---"] * table.names + ["---:"] * (len(table.header) - table.names)
    opening = f"**{_markdown(table.caption)}**\n\n{line(map(_markdown, table.header))}{line(rule)}"
    notes = "".join(f"\n{_markdown(note)}\n" for note in (*table.marks, *table.notes))
    return TableFile.of(
        opening, [line(starmap(entry, enumerate(row))) for row in table.rows], notes
    )


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~#!])", r"\\\1", " ".join(text.split()))
