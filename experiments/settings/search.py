"""The keys of a study file under `search`: how a selection does less than its whole grid."""

from itertools import pairwise
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt

from .sections import Section, as_list


class Round(Section):
    """A round of halving: `after` this share of their steps, the best `keep` settings go on."""

    after: float = Field(gt=0, lt=1)
    keep: PositiveInt


def _as_rounds(written: Any) -> Any:
    if not all(isinstance(own, dict | Round) for own in as_list(written)):
        raise ValueError("expected rounds, as in [{after: 0.2, keep: 3}, {after: 0.5, keep: 1}]")
    return as_list(written)


def _narrowing(rounds: list[Round]) -> list[Round]:
    if any(a.after >= b.after or a.keep <= b.keep for a, b in pairwise(rounds)):
        raise ValueError("each round must come after the one before, and keep fewer")
    return rounds


class Search(Section):
    """`seeds` is how many of the study's first seeds have a say in each choice."""

    seeds: PositiveInt | None = None
    halving: Annotated[list[Round], BeforeValidator(_as_rounds), AfterValidator(_narrowing)] = (
        Field(default=[])
    )
