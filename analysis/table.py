"""A table as the terminal, the report and the exported files all take it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .axes import DEFAULTS, INAPPLICABLE
from .conditions import Axes, axes_among, varying

NOTHING = "—"
MISSING = "missing"
DIVERGED = "diverged"
FEW_SPANS = 10


@dataclass(frozen=True)
class Cell:
    """`values` are the unrounded numbers behind `text`, keyed by the ending of their CSV column.

    `measure` and `axes` say what the figure is, so that a published one can be set beside it.
    """

    text: str
    values: Mapping[str, Any] = field(default_factory=dict)
    measure: str | None = None
    axes: Axes = field(default_factory=dict)

    def about(self, measure: str, axes: Axes) -> "Cell":
        return replace(self, measure=measure, axes=axes)


@dataclass(frozen=True)
class Table:
    """The first `names` columns name a row. `fixed` has the axes that all rows share."""

    title: str
    header: list[str]
    rows: list[list[Cell]]
    names: int
    note: str = ""
    fixed: Axes = field(default_factory=dict)
    published_columns: frozenset[int] = frozenset()
    published_note: str = ""

    @property
    def subject(self) -> str:
        return " · ".join(f"{axis} {value}" for axis, value in self.fixed.items())

    def holds_figures(self, column: int) -> bool:
        return column >= self.names and any(row[column].values for row in self.rows)

    @property
    def notes(self) -> list[str]:
        """Marks are explained only where they appear."""
        cells = [cell for row in self.rows for cell in row]
        notes = [self.note]
        if any(cell.values.get("few spans") for cell in cells):
            notes.append(f"† rests on fewer than {FEW_SPANS} spans in a run: do not interpret it.")
        if any(cell.values.get("missing runs") for cell in cells):
            notes.append("Not all runs are finished; [a/b] marks a figure from a of its b runs.")
        return [note for note in (" ".join(filter(None, notes)), self.published_note) if note]


def names(values: Iterable[object]) -> list[Cell]:
    return [Cell(NOTHING if value is None else str(value)) for value in values]


def number(value: float | None, spec: str = "") -> Cell:
    return Cell(NOTHING if value is None else format(value, spec), {"": value})


def percent(part: int, whole: int) -> Cell:
    if not whole:
        return number(None)
    text = f"{100 * part / whole:.1f}"
    # Rounding must not turn a few into none, or most into all.
    if 0 < part < whole:
        text = {"0.0": "<0.1", "100.0": ">99.9"}.get(text, text)
    return Cell(f"{text}%", {"%": 100 * part / whole, "count": part, "of": whole})


def with_gaps(cell: Cell, finished: int, planned: int) -> Cell:
    if finished == planned:
        return cell
    values = {**cell.values, "missing runs": planned - finished}
    return Cell(f"{cell.text} [{finished}/{planned}]" if finished else MISSING, values)


def shared_axes(rows: Sequence[Axes]) -> dict[str, str]:
    shared = {
        axis: row[axis]
        for axis in axes_among(rows)
        if not varying(rows, [axis])
        for row in rows
        if row.get(axis, INAPPLICABLE) != INAPPLICABLE
    }
    return {axis: value for axis, value in shared.items() if value != DEFAULTS.get(axis)}
