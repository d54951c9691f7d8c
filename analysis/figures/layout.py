"""The sizes of a paper's figures, and the colour that each system keeps in all of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from math import ceil
from typing import Any, TypeVar

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ...experiments.design.conditions import Condition
from ..tables.table import COLUMN_WIDTH, PAGE_WIDTH
from ..wording import lines_of

T = TypeVar("T")
Styles = Mapping[str, dict[str, Any]]

# In inches.
ONE_COLUMN, TWO_COLUMNS, TALLEST = COLUMN_WIDTH / 72.27, PAGE_WIDTH / 72.27, 8.0
LINE = 0.135
LEGEND_WIDTH = 30
# Okabe and Ito's palette, less its yellow.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1d2430")
_MARKERS = "osD^vP*X"


class Palette:
    """A colour for each model in each format, and for each tagger, in the study's order."""

    def __init__(self, conditions: Iterable[Condition]) -> None:
        systems = dict.fromkeys((at.system, at.format) for at in conditions)
        self._numbers = {system: number for number, system in enumerate(systems)}

    def styles(self, series: Iterable[tuple[str, Condition]]) -> Styles:
        """Series of one colour differ in their markers."""
        styles, uses = {}, Counter[str]()
        for name, at in series:
            if name not in styles:
                colour = _COLOURS[self._numbers[at.system, at.format] % len(_COLOURS)]
                styles[name] = {"color": colour, "marker": _MARKERS[uses[colour] % len(_MARKERS)]}
                uses[colour] += 1
        return styles


def filled(colour: str, hatch: str) -> dict[str, Any]:
    return {"facecolor": colour, "hatch": hatch, "edgecolor": "white", "linewidth": 0}


def pages(rows: Iterable[T], height: Callable[[T], float], room: float) -> Iterator[list[T]]:
    """As many rows on each as fit into `room`."""
    page, used = [], 0.0
    for row in rows:
        if page and used + height(row) > room:
            yield page
            page, used = [], 0.0
        page.append(row)
        used += height(row)
    if page:
        yield page


def flowed(
    panels: Sequence[Callable[[Any], object]], width: float, height: float, legend: Styles
) -> list[Figure]:
    """Panels of about that size in rows, above their legend, in as many figures as they need."""
    across = min(len(panels), max(1, int(TWO_COLUMNS // width)))
    is_narrow = across == 1 and width <= ONE_COLUMN and len(legend) <= 12
    columns = 1 if is_narrow else 3
    below = (LINE + 0.03) * ceil(sum(lines_of(legend)) / columns) + 0.15
    down, figures = max(1, int((TALLEST - below) // height)), []
    for first in range(0, len(panels), across * down):
        own = panels[first : first + across * down]
        rows = ceil(len(own) / across)
        size = ONE_COLUMN if is_narrow else TWO_COLUMNS, rows * height + below
        figures.append(figure := Figure(figsize=size, layout="constrained"))
        for number, draw in enumerate(own, 1):
            draw(figure.add_subplot(rows, across, number))
        if legend:
            marks = [Line2D([], [], markersize=4, **style) for style in legend.values()]
            figure.legend(marks, legend, loc="outside lower center", ncols=columns, frameon=False)
    return figures
