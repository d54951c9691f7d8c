"""Where each system loses its F1."""

from collections.abc import Sequence

from ....scorers.fates import Stage
from ...data.runs import mean_f1_lost
from ...data.systems import System
from ...tables.links import behind
from ...tables.measures import measured
from ...wording import listed
from .sentences import Sentence

CAUSES: dict[Stage, str] = {
    "parsing": "parsing",
    "grounding": "grounding",
    "limit": "outputs that were cut short",
    "threshold": "its threshold",
    "labels": "wrong labels",
    "boundaries": "wrong boundaries",
    "spurious": "spurious spans",
    "missed": "missed gold",
}
# Less rounds to nothing in three decimals.
_LEAST = 0.0005


def costliest_stages(systems: Sequence[System]) -> list[Sentence]:
    is_placed = len({system.place for system in systems}) > 1
    return [
        _losses(system, f"On {system.place}, {system.name}" if is_placed else system.name)
        for system in systems
        if system.finished
    ]


def _losses(system: System, name: str) -> Sentence:
    opening = f"{name} has F1 {measured('f1', system.runs).text}"
    lost = mean_f1_lost(system.finished)
    if lost["missed"] is None:
        return Sentence(f"{opening}, and its outputs are not at hand.", "scores")
    shares: dict[Stage, float] = {s: own for s, own in lost.items() if own and own >= _LEAST}
    if not (ranked := sorted(shares, key=lambda stage: -shares[stage])):
        return Sentence(f"{opening}, and loses nothing.", "f1-lost")
    first, *rest = (f"{CAUSES[stage]} ({shares[stage]:.3f})" for stage in ranked[:3])
    text = f"{opening}, and loses most to {first}{f', then to {listed(rest)}' if rest else ''}."
    return Sentence(text, "f1-lost", behind(f"f1_lost_{ranked[0]}", system.finished, ""))
