"""A table as the terminal, the report and the exported files all take it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ...experiments.design.axes import DEFAULTS, INAPPLICABLE
from ...experiments.design.conditions import MEAN_OF, Axes, Condition, axes_among, varying

NOTHING = "—"
MISSING = "missing"
FEW_SPANS = 10
SIGNIFICANT, WORSE = "*", "↓"
# In points, of a two-column article on A4.
COLUMN_WIDTH, PAGE_WIDTH = 217, 452


class Link(NamedTuple):
    """A view of the report's document browser, which needs the `runs` with those ids to be there.

    `counted` says in words what the view holds, if that is a count.
    """

    text: str
    address: str
    runs: tuple[str, ...]
    counted: str = ""


@dataclass(frozen=True)
class Cell:
    """One entry of a table.

    `values` are the unrounded numbers behind `text`, keyed by the ending of their CSV column.
    `measure` and `axes` say what the figure is, so that a published one can be set beside it. In
    the page its `links`, with commas between them, stand for its text. A `mark` follows the text.
    """

    text: str
    values: Mapping[str, Any] = field(default_factory=dict)
    measure: str | None = None
    axes: Axes = field(default_factory=dict)
    links: tuple[Link, ...] = field(default=(), compare=False)
    is_best: bool = False
    mark: str = ""
    condition: Condition | None = field(default=None, compare=False)  # If it is of only one.

    def about(self, measure: str, axes: Axes) -> "Cell":
        return replace(self, measure=measure, axes=axes)


@dataclass(frozen=True)
class Table:
    """A table with its title and notes.

    The first `names` columns name a row. `fixed` has the axes that all rows share. In LaTeX
    it is at most `width` points wide.
    """

    title: str
    header: list[str]
    rows: list[list[Cell]]
    names: int
    note: str = ""
    fixed: Axes = field(default_factory=dict)
    published_columns: frozenset[int] = frozenset()
    published_note: str = ""
    width: int = PAGE_WIDTH

    @property
    def caption(self) -> str:
        """The title, with what all rows share, as a sentence."""
        rest = {axis: value for axis, value in self.fixed.items() if axis != "study"}
        split, task = rest.pop("split", ""), rest.pop("task", "")
        noun = "set"
        if task.startswith(MEAN_OF):
            noun, task = "sets", f"{task.removeprefix(MEAN_OF)}, in the mean"
        place = [] if split in self.title else [f"the {split} {noun}"]
        place += [task] if task else []
        if rest.get("scoring") == "strict":
            del rest["scoring"]
        others = ", ".join(v if a in ("system", "regime") else f"{a} {v}" for a, v in rest.items())
        where = f" on {' of '.join(place)}" if place else ""
        comma = "," if where and (" on " in self.title or " by " in self.title) else ""
        return f"{self.title.rstrip('.')}{comma}{where}{others and f' ({others})'}."

    def without_empty_columns(self) -> "Table":
        """An empty column stays if it names the published one beside it."""
        kept = [
            number
            for number in range(len(self.header))
            if not self.rows
            or number + 1 in self.published_columns
            or any(row[number].text not in ("", NOTHING) for row in self.rows)
        ] or [0]
        return replace(
            self,
            header=[self.header[number] for number in kept],
            rows=[[row[number] for number in kept] for row in self.rows],
            names=sum(number < self.names for number in kept),
            published_columns=frozenset(
                n for n, old in enumerate(kept) if old in self.published_columns
            ),
        )

    @property
    def subject(self) -> str:
        return " · ".join(f"{axis} {value}" for axis, value in self.fixed.items())

    @property
    def has_something(self) -> bool:
        return any(
            cell.text not in ("", NOTHING) for row in self.rows for cell in row[self.names :]
        )

    @property
    def has_links(self) -> bool:
        return any(cell.links for row in self.rows for cell in row)

    @property
    def marks(self) -> list[str]:
        """What bold type and marks mean, wherever those are shown."""
        cells, meanings = [cell for row in self.rows for cell in row], []
        if any(cell.is_best for cell in cells):
            meanings.append("Bold: the best on the same documents.")
        if any(cell.mark == WORSE for cell in cells):
            meanings.append(f"{WORSE} Tested against the best, and worse.")
        if any(cell.mark == SIGNIFICANT for cell in cells):
            meanings.append(f"{SIGNIFICANT} Holm p is 0.05 or less.")
        return [" ".join(meanings)] if meanings else []

    def holds_figures(self, column: int) -> bool:
        return column >= self.names and any(row[column].values for row in self.rows)

    @property
    def notes(self) -> list[str]:
        """Marks are explained only where they appear."""
        cells = [cell for row in self.rows for cell in row]
        notes = [self.note]
        if any(cell.values.get("few spans") for cell in cells):
            notes.append(f"† rests on fewer than {FEW_SPANS} spans in a run: do not interpret it.")
        # One that was stopped, or that diverged, says so itself.
        gaps = (cell.text for cell in cells if cell.values.get("missing runs"))
        if any(text.endswith(("]", MISSING)) for text in gaps):
            notes.append("Not all runs are finished; [a/b] marks a figure from a of its b runs.")
        return [note for note in (" ".join(filter(None, notes)), self.published_note) if note]


def linked(cell: Cell, link: Link | None) -> Cell:
    return replace(cell, links=(link._replace(text=cell.text),)) if link else cell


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
