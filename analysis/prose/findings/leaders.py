"""Which system is best on each test set."""

from collections.abc import Sequence
from statistics import fmean

from ....experiments.design.conditions import Condition
from ....experiments.design.grouping import grouped
from ...data.evidence import ContrastResult
from ...data.systems import System
from ...tables.links import behind
from ...wording import counted, listed
from .sentences import Sentence

_MOST_NAMED = 3
_LEADS = {
    "better": "The test of the two finds it better.",
    "equivalent": "The two are equivalent.",
    "unresolved": "That lead is unresolved.",
}


def best_systems(systems: Sequence[System], contrasts: Sequence[ContrastResult]) -> list[Sentence]:
    return [_best(own, contrasts) for own in grouped((s.place, s) for s in systems).values()]


def _best(systems: Sequence[System], contrasts: Sequence[ContrastResult]) -> Sentence:
    def f1(system: System) -> float:
        return fmean(run.row["f1"] for run in system.runs)

    place = f"On {systems[0].place}"
    ranked = sorted((s for s in systems if s.finished == s.runs), key=lambda system: -f1(system))
    if not ranked:
        return Sentence(f"{place}, no system has all its runs finished.", "scores")
    best, top = ranked[0], f1(ranked[0])
    tied = [system.name for system in ranked if f1(system) == top]
    runs = f", the mean of {len(best.runs)} runs" if len(best.runs) > 1 else ""
    if len(tied) > 1:
        who = listed(tied) if len(tied) <= _MOST_NAMED else f"{len(tied)} systems"
        text = f"{place}, {who} share the highest F1, {top:.3f}."
    elif len(ranked) == 1:
        text = f"{place}, {best.name} has an F1 of {top:.3f}{runs}."
    else:
        text = (
            f"{place}, {best.name} has the highest F1, {top:.3f}{runs}. Next is {ranked[1].name}, "
            f"with {f1(ranked[1]):.3f}. {_lead({best.at, ranked[1].at}, contrasts)}"
        )
    if waiting := len(systems) - len(ranked):
        text += f" That leaves out {counted(waiting, 'unfinished system')}."
    return Sentence(text, "scores", behind("f1", best.runs, ""))


def _lead(pair: set[Condition], contrasts: Sequence[ContrastResult]) -> str:
    for result in contrasts:
        if {*result.contrast[:2]} == pair and result.conclusion:
            return _LEADS.get(result.conclusion, _LEADS["better"])
    return "That lead was not tested."
