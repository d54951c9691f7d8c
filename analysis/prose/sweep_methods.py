"""The sentences of a methods paragraph that describe a sweep and the budget of its search."""

from collections.abc import Iterator, Sequence

from ...experiments.design.conditions import label, varying
from ...experiments.design.factors import Factor
from ..data.evidence import Evidence
from ..tables.sweeps.selection import Search, left_out_of_choices, searches
from ..wording import counted, listed


def sweep_sentences(evidence: Evidence) -> Iterator[str]:
    if swept := [factor for factor in evidence.factors if factor.kind == "sweep"]:
        values = listed(f"{factor.name} ({', '.join(factor.values)})" for factor in swept)
        yield f"We tried {'every combination' if len(swept) > 1 else 'each value'} of {values}."
    if ablated := [factor for factor in evidence.factors if factor.kind == "ablate"]:
        yield f"From those settings we changed one at a time: {listed(map(_change, ablated))}."
    if found := searches(evidence):
        yield from (*_budget(found), *_savings(found, evidence), *_winners(found))
        yield from left_out_of_choices(found)
    if diverged := sum(curve.broke_down for curve in evidence.curves):
        yield f"Training diverged for {counted(diverged, 'adapter')}, which gave no result."


def _change(factor: Factor) -> str:
    others = (value for value in factor.values if value != factor.own)
    return f"{factor.name} from {factor.own} to {listed(others, 'or')}"


def _budget(found: Sequence[Search]) -> Iterator[str]:
    names = listed(factor.name for search in found for factor in search.factors)
    shown = varying([search.place for search in found])
    apart = [axis for axis in shown if axis != "grounder"]
    runs = [run for search in found for runs in search.tried.values() for run in runs]
    runs = [run for run in runs if not run.stopped]
    seeds = listed((len(runs) for search in found for runs in search.tried.values()), "or")
    tried = listed((len(search.tried) for search in found), "or")
    yield (
        f"We chose {names} by mean F1 on the development set"
        f"{f', separately for each {listed(apart)}' if apart else ''}, and scored only the winner "
        f"on any other set. The budget of each search was {tried} settings with {seeds} "
        f"{'run' if seeds == '1' else 'runs'} each: {counted(len(runs), 'development run')} in all."
    )


def _savings(found: Sequence[Search], evidence: Evidence) -> Iterator[str]:
    if rounds := max((search.rounds for search in found), key=len):
        kept = listed(f"{stop.keep} after {100 * stop.after:g}%" for stop in rounds)
        yield (
            "Each search among adapters used successive halving: by their loss on the development "
            f"set, it kept the best {kept} of the training steps, and only the last of those were "
            "trained to the end and scored."
        )
    tried = {run.seeds for search in found for runs in search.tried.values() for run in runs}
    if any(run.chosen and run.seeds not in tried for run in evidence.runs):
        yield "The search used the first seeds alone, and the others were run only for its winner."


def _winners(found: Sequence[Search]) -> Iterator[str]:
    shown, winners = varying([search.place for search in found]), []
    for search in found:
        if best := search.winner:
            values = ", ".join(best[factor.name] for factor in search.factors)
            winners.append(f"{values} for {label(search.place, shown)}" if shown else values)
    if winners:
        yield f"The choice was {listed(winners)}."
