"""Successive halving: which of a search's adapters go on, worked out from their stored stops."""

from collections.abc import Callable, Iterable, Iterator
from statistics import fmean
from typing import Literal, Self

from pydantic import BaseModel, model_validator

from ...analysis.data.description import Key
from ...experiments.settings.search import Round
from .store import Store

Standing = Literal["stopped", "undecided", "through"]


class Entrant(BaseModel):
    """An adapter, and for each round the same training stopped there. All are keys of adapters."""

    adapter: Key
    stops: list[Key]

    def loss(self, number: int, store: Store) -> float | None:
        trained = store.trained(self.stops[number])
        return trained.loss_at_stop if trained else None

    def has_diverged(self, number: int, store: Store) -> bool:
        """Whether it will never reach the stop of that round."""
        return self.loss(number, store) is None and bool(store.divergence(self.adapter))


# One setting, with an entrant for each seed.
Cell = list[Entrant]
Cost = Callable[[Cell], float]


class Heat(BaseModel):
    """The settings of one search in the part `study`, which are halved against each other."""

    study: str
    rounds: list[Round]
    cells: list[Cell]

    def fields(self, store: Store, cost: Cost | None = None) -> list[list[Cell]]:
        """The cells that enter each round, and then those that pass the last, as far as is known.

        With a `cost`, the costliest cells stand in for the survivors of an unfinished round.
        """
        fields = [self.cells]
        for number, own in enumerate(self.rounds):
            left = [c for c in fields[-1] if not any(e.has_diverged(number, store) for e in c)]
            losses = [[entrant.loss(number, store) for entrant in cell] for cell in left]
            if not any(None in seeds for seeds in losses):
                ranks = [fmean(loss or 0 for loss in seeds) for seeds in losses]
            elif cost:
                ranks = [-cost(cell) for cell in left]
            else:
                break
            best = sorted(range(len(left)), key=ranks.__getitem__)[: own.keep]
            fields.append([left[place] for place in sorted(best)])
        return fields

    def stops_due(self, store: Store, cost: Cost | None = None) -> Iterator[str]:
        for number, field in enumerate(self.fields(store, cost)[: len(self.rounds)]):
            entrants = (entrant for cell in field for entrant in cell)
            yield from (e.stops[number] for e in entrants if not e.has_diverged(number, store))

    def standings(self, store: Store, cost: Cost | None = None) -> dict[str, Standing]:
        """By adapter. One that diverged on the way is `through`, so that it fails as any other."""
        fields = self.fields(store, cost)
        found: dict[str, Standing] = {e.adapter: "stopped" for cell in self.cells for e in cell}
        last = "through" if len(fields) > len(self.rounds) else "undecided"
        found |= {entrant.adapter: last for cell in fields[-1] for entrant in cell}
        for number, field in enumerate(fields[: len(self.rounds)]):
            entrants = (entrant for cell in field for entrant in cell)
            found |= {e.adapter: "through" for e in entrants if e.has_diverged(number, store)}
        return found

    @model_validator(mode="after")
    def _has_its_stops(self) -> Self:
        if any(len(e.stops) != len(self.rounds) for cell in self.cells for e in cell):
            raise ValueError("each entrant needs a stop for each round")
        return self


def standings_in(
    heats: Iterable[Heat], store: Store, cost: Cost | None = None
) -> dict[tuple[str, str | None], Standing]:
    """By part and adapter. Another part may halve the same adapter against other rivals."""
    each = ((heat.study, heat.standings(store, cost)) for heat in heats)
    return {(study, adapter): own for study, found in each for adapter, own in found.items()}
