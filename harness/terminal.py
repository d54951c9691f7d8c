"""Tables on standard output. Every cell is plain text, never markup, and none is cut short."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from ..analysis.results import Results


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], names: int) -> None:
    """The first `names` columns align left."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    table.show_header = any(header)
    for number, title in enumerate(header):
        table.add_column(Text(title), justify="left" if number < names else "right")
    for row in rows:
        table.add_row(*map(Text, row))
    Console(width=10_000).print(table)


def print_figures(figures: Mapping[str, Any], as_json: bool, **signature: object) -> None:
    """`signature` holds the settings behind the figures."""
    if as_json:
        print(json.dumps(figures))
        return
    print_table(["", ""], list(_figure_rows(figures, "")), 1)
    if signature:
        print(" | ".join(f"{key}: {value}" for key, value in signature.items() if value))


def _figure_rows(figures: Mapping[str, Any], indent: str) -> Iterator[list[str]]:
    for key, value in figures.items():
        name = indent + key.replace("_", " ")
        if isinstance(value, Mapping):
            yield from [[name, ""], *_figure_rows(value, "  ")] if value else []
        elif isinstance(value, float):
            yield [name, f"{value:.4f}"]
        else:
            yield [name, "—" if value is None else str(value)]


def print_results(results: "Results") -> None:
    from ..analysis import tables

    print(" | ".join(f"{axis}: {value}" for axis, value in tables.fixed_axes(results.runs).items()))
    for table in (
        tables.overview_table(results.runs),
        tables.contrasts_table(results.contrasts, results.runs),
    ):
        if table.rows:
            print(f"\n{table.title}")
            print_table(table.header, table.rows, table.names)
            print(table.note, end="\n" if table.note else "")
    print(f"\nWrote report.html, results.csv and contrasts.csv in {results.folder}")
