"""Tables on standard output. Every cell is plain text, never markup, and none is cut short."""

import json
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len
from rich.control import strip_control_codes

from ...analysis.tables.fitting import fitted
from ...experiments.design.factors import as_settings

if TYPE_CHECKING:
    from ...analysis.tables.frames import Results
    from ..commands.status import JobState

WIDTH = 120


def print_table(
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    names: int | None = None,
    above: Sequence[Sequence[str]] = (),
) -> None:
    """The first `names` columns align left, by default all. rich is too slow for a sweep's jobs.

    `above` are earlier lines of the header.
    """
    lines = [
        [" ".join(strip_control_codes(cell).split("\n")) for cell in r]
        for r in (*above, header, *rows)
    ]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def line(row: Sequence[str]) -> str:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        cells = (
            cell + gap if names is None or number < names else gap + cell
            for number, (cell, gap) in enumerate(zip(row, gaps, strict=True))
        )
        return "  ".join(cells).rstrip()

    heading, body = [*map(line, lines[: len(above) + 1])], lines[len(above) + 1 :]
    rule = "──".join("─" * width for width in widths)
    print(*([*heading, rule] if any(header) else []), *map(line, body), sep="\n")


def print_figures(figures: Mapping[str, Any], as_json: bool, **signature: object) -> None:
    """`signature` holds the settings behind the figures."""
    if as_json:
        print(json.dumps(figures))
        return
    grids = {key: value for key, value in figures.items() if _is_grid(value)}
    print_table(["", ""], [*_figure_rows({k: v for k, v in figures.items() if k not in grids})], 1)
    for key, grid in grids.items():
        print()
        rows = [[name, *map(_shown, row.values())] for name, row in grid.items()]
        print_table([key, *next(iter(grid.values()))], rows, 1)
    for kind, quoted in figures.get("examples", {}).items():
        print(f"\n{kind.replace('_', ' ')}:", *map(repr, quoted), sep="\n  ")
    if figures.get("other_labels"):
        print(
            "Predictions with other labels than the task's are left out of precision. To count "
            "them as false positives, name every label with --label."
        )
    if signature:
        print(" | ".join(f"{key}: {value}" for key, value in signature.items() if value))


def _is_grid(value: Any) -> bool:
    return isinstance(value, Mapping) and any(isinstance(row, Mapping) for row in value.values())


def _figure_rows(figures: Mapping[str, Any]) -> Iterator[list[str]]:
    for key, value in figures.items():
        if not isinstance(value, Mapping):
            yield [key.replace("_", " "), _shown(value)]
        elif value and key != "examples":
            yield [key.replace("_", " "), ""]
            for name, item in value.items():
                yield [f"  {name if key == 'labels' else name.replace('_', ' ')}", _shown(item)]


def _shown(value: object) -> str:
    return "—" if value is None else f"{value:.4f}" if isinstance(value, float) else str(value)


def print_results(results: "Results") -> None:
    for table in (table.without_empty_columns() for table in results._summary):
        print(textwrap.fill(table.caption, WIDTH))
        rows = [[" ".join(cell.text.split()) for cell in row] for row in table.rows]
        for block in fitted(table, rows, WIDTH, 2, cell_len):
            heading, *lines = ([*zip_longest(*row, fillvalue="")] for row in block.lines)
            print_table(heading[-1], [*chain(*lines)], table.names, above=heading[:-1])
        print(*(textwrap.fill(note, WIDTH) for note in table.notes), sep="\n", end="\n\n")
    print(f"Wrote report.html, results.csv, contrasts.csv, tables and figures in {results.folder}")


def print_states(jobs: Sequence["JobState"], counts: Mapping[str, int]) -> None:
    """What needs attention comes last, where a long list leaves it on the screen."""
    order = ("done", "waiting", "running", "interrupted", "failed")
    rows = [[j.state, j.kind, f"{j.id} {as_settings(j.factors)}".rstrip(), j.detail] for j in jobs]
    print_table(["state", "job", "id", ""], sorted(rows, key=lambda row: order.index(row[0])))
    print("\n" + ", ".join(f"{count} {state}" for state, count in counts.items() if count))
