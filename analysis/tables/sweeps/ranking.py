"""Whether the formats keep their order across a sweep, and where they do not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from statistics import fmean
from typing import NamedTuple

from ....corpora.errors import listing
from ....experiments.design.axes import INAPPLICABLE
from ....experiments.design.conditions import Condition, TableSpec, agreeing, label, varying
from ....experiments.design.factors import short_name
from ....experiments.design.grouping import grouped
from ...data.evidence import Evidence
from ...data.runs import Runs
from ..registry import standard_table
from ..table import NOTHING, Cell, Table, names, number
from .cells import difference_over, mean_f1, placed_table, swept_cells, without

Values = dict[str, str]
_ROUNDING = 1e-12


class Duel(NamedTuple):
    """Two formats over the cells in which both finished. `ahead` has no lower a mean."""

    ahead: str
    behind: str
    cells: list[Values]
    ties: int
    flips: list[Values]
    clear_flips: int
    is_level: bool

    @property
    def where(self) -> str:
        """The fewest words for the cells in which it flips."""
        differing = varying(self.cells)
        for name in differing:
            values = list(dict.fromkeys(cell[name] for cell in self.flips))
            if [cell for cell in self.cells if cell[name] in values] == self.flips:
                return f"wherever {short_name(name)} is {' or '.join(values)}"
        each = (" with ".join(f"{short_name(n)} {c[n]}" for n in differing) for c in self.flips)
        return f"at {listing(each, 3)}"


@dataclass(frozen=True)
class Ranking:
    """At one place on every other axis."""

    place: Values
    order: list[str]
    duels: list[Duel]


def rankings(evidence: Evidence) -> list[Ranking]:
    cells = {at: runs for at, runs in swept_cells(evidence).items() if at.format != INAPPLICABLE}
    found = []
    places = ((without(at.without_factors(), "format", "grounder"), at) for at in cells)
    for place, conditions in grouped(places).items():
        finished = (at for at in conditions if mean_f1(cells[at]) is not None)
        by_format = grouped((at.format, at) for at in finished)
        pairs = (list(agreeing(a, b)) for a, b in combinations(by_format.values(), 2))
        if duels := [_duel(pair, cells, evidence) for pair in pairs if len(pair) > 1]:
            order = sorted(by_format, key=lambda fmt: sum(duel.behind == fmt for duel in duels))
            found.append(Ranking(dict(place), order, duels))
    return found


def _duel(
    pairs: Sequence[tuple[Condition, Condition]],
    cells: Mapping[Condition, Runs],
    evidence: Evidence,
) -> Duel:
    def lead(a: Condition, b: Condition) -> float:
        return (mean_f1(cells[a]) or 0) - (mean_f1(cells[b]) or 0)

    if (mean_lead := fmean(lead(a, b) for a, b in pairs)) < 0:
        pairs = [(b, a) for a, b in pairs]
    flipped = [(a, b) for a, b in pairs if lead(a, b) < 0]
    return Duel(
        pairs[0][0].format,
        pairs[0][1].format,
        [a.factors | b.factors for a, b in pairs],
        sum(lead(a, b) == 0 for a, b in pairs),
        [a.factors | b.factors for a, b in flipped],
        sum(difference_over([(cells[a], cells[b])], evidence).high < 0 for a, b in flipped),
        abs(mean_lead) < _ROUNDING,
    )


@standard_table("ranking", "Where the ranking of formats flips")
def ranking_table(evidence: Evidence, spec: TableSpec) -> Table:
    rows = []
    for ranking in rankings(evidence):
        for duel in ranking.duels:
            flips, cells = len(duel.flips), len(duel.cells)
            counts = [cells, cells - flips - duel.ties, duel.ties, flips, duel.clear_flips]
            where = Cell(duel.where if flips else NOTHING)
            order = names([f"{duel.ahead} {'=' if duel.is_level else '>'} {duel.behind}"])
            rows.append((ranking.place, [*order, *map(number, counts), where]))
    header = ["on average", "cells", "holds", "ties", "flips", "beyond noise", "where it flips"]
    note = (
        "Over the cells in which both formats finished. A flip is beyond noise if its 95% "
        "interval, over documents and any seeds, leaves out zero. Those intervals are not "
        "adjusted, so many cells will give some by chance."
    )
    return placed_table(spec.title, rows, header, 1, note)


def ranking_sentences(found: Sequence[Ranking]) -> list[str]:
    shown = varying([ranking.place for ranking in found])
    places = (label(ranking.place, shown, " · ") for ranking in found)
    return [
        f"{place and f'{place}: '}{_in_words(ranking)}"
        for place, ranking in zip(places, found, strict=True)
    ]


def _in_words(ranking: Ranking) -> str:
    level = {(duel.ahead, duel.behind) for duel in ranking.duels if duel.is_level}
    order, cells = ranking.order[0], max(len(duel.cells) for duel in ranking.duels)
    for a, b in pairwise(ranking.order):
        order += f"{' = ' if level & {(a, b), (b, a)} else ', '}{b}"
    if all(duel.ties == len(duel.cells) for duel in ranking.duels):
        return f"The formats tie in all {cells} cells."
    if not (flipping := [duel for duel in ranking.duels if duel.flips]):
        ties = ", but for ties" if any(duel.ties for duel in ranking.duels) else ""
        return f"The ranking of formats ({order}) holds in all {cells} cells{ties}."
    flips = (
        f"{duel.behind} beats {duel.ahead} in {len(duel.flips)} of {len(duel.cells)} cells "
        f"({duel.clear_flips or 'none'} beyond noise), {duel.where}"
        for duel in flipping
    )
    return f"The ranking of formats ({order}, on average) does not always hold: {'; '.join(flips)}."
