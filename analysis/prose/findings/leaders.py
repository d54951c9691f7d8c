"""Which system is best on each test set, and which differences hold."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from ....experiments.design.conditions import Condition
from ....experiments.design.grouping import grouped
from ...data.evidence import ContrastResult, Evidence
from ...data.runs import RunResult, by_condition
from ...tables.links import behind, to_differences
from ...tables.standard.differences import holm_cell
from ...wording import counted, listed
from .sentences import Sentence, at_most_a_few, namer

_LEVEL = 0.05
_MOST_NAMED = 3


def holds(result: ContrastResult) -> bool:
    """On too few documents for a verdict, a p-value is not trusted either."""
    found, p = result.comparison, result.overall_p_holm
    return bool(found and found.overall_verdict) and p is not None and p <= _LEVEL


def best_systems(evidence: Evidence) -> list[Sentence]:
    groups = by_condition(evidence.runs)
    by_corpus = grouped(((at.task, at.split), at) for at in groups)
    searched = any(factor.tuned for factor in evidence.factors)
    return at_most_a_few(
        [
            _best({at: groups[at] for at in conditions}, evidence.contrasts)
            for (task, split), conditions in by_corpus.items()
            # The winner of a search is flattered there, so its other splits speak for it.
            if not (searched and split == "development" and (task, "test") in by_corpus)
        ]
    )


def _best(
    groups: Mapping[Condition, list[RunResult]], contrasts: Sequence[ContrastResult]
) -> Sentence:
    first, name = next(iter(groups)), namer(list(groups))
    place = f"On {first.task} ({first.split})"
    scores = {
        at: fmean(run.row["f1"] for run in runs)
        for at, runs in groups.items()
        if all(run.finished for run in runs)
    }
    if not scores:
        return Sentence(f"{place}, no system has all its runs finished.", "scores")
    ranked = sorted(scores, key=lambda at: -scores[at])
    best, top = ranked[0], scores[ranked[0]]
    tied = [name(at) for at in ranked if scores[at] == top]
    runs = f", the mean of {len(groups[best])} runs" if len(groups[best]) > 1 else ""
    if len(tied) > 1:
        who = listed(tied) if len(tied) <= _MOST_NAMED else f"{len(tied)} systems"
        text = f"{place}, {who} share the highest F1, {top:.3f}."
    elif len(ranked) == 1:
        text = f"{place}, {tied[0]} has an F1 of {top:.3f}{runs}."
    else:
        text = (
            f"{place}, {tied[0]} has the highest F1, {top:.3f}{runs}. Next is {name(ranked[1])}, "
            f"with {scores[ranked[1]]:.3f}. {_lead({best, ranked[1]}, contrasts)}"
        )
    if waiting := len(groups) - len(scores):
        text += f" That leaves out {counted(waiting, 'unfinished system')}."
    return Sentence(text, "scores", behind("f1", groups[best], ""))


def _lead(pair: set[Condition], contrasts: Sequence[ContrastResult]) -> str:
    tests = [r for r in contrasts if {*r.contrast[:2]} == pair and r.overall_p_holm is not None]
    if not tests:
        return "That lead was not tested."
    return "That lead holds." if holds(tests[0]) else "That lead could be chance."


def differences_that_hold(evidence: Evidence) -> list[Sentence]:
    done = [result for result in evidence.contrasts if result.comparison]
    if not done:
        return []
    groups = by_condition(evidence.runs)
    name = namer([side for result in done for side in result.contrast[:2]])
    sentences = []
    for result in sorted(filter(holds, done), key=_size, reverse=True):
        found, (a, b) = result.comparison, result.contrast[:2]
        assert found
        low, high = found.overall_ci_low, found.overall_ci_high
        if found.difference < 0:
            a, b, low, high = b, a, -high, -low
        is_reread = a.replace(grounder=b.grounder) == b
        loser = f"the same outputs under {b.grounder}" if is_reread else name(b)
        text = (
            f"{name(a)} beats {loser} by {_size(result):.3f} (interval {low:.3f} to {high:.3f}, "
            f"Holm p {holm_cell(result, overall=True).text})."
        )
        if found.overall_verdict == "equivalent":
            text += " That is too little to matter."
        documents = to_differences("", groups[a][0], groups[b][0])
        sentences.append(Sentence(text, "differences", (documents,)))
    tally = " ".join(_tally(done, evidence.statistics.margin))
    return [Sentence(tally, "differences"), *at_most_a_few(sentences)]


def _size(result: ContrastResult) -> float:
    return abs(result.comparison.difference) if result.comparison else 0


def _tally(done: Sequence[ContrastResult], margin: float) -> Iterator[str]:
    tested = [result for result in done if result.contrast.family]
    others = [r.comparison for r in tested if r.comparison and not holds(r)]
    alike = sum(found.overall_verdict == "equivalent" for found in others)
    if tested:
        held = len(tested) - len(others)
        yield f"A difference holds in {held} of {counted(len(tested), 'tested contrast')}."
    if alike:
        yield f"In {alike}, the two sides are within ±{margin} of each other."
    if undecided := len(others) - alike:
        yield f"In {undecided}, the data show neither a difference nor its absence."
    if untested := len(done) - len(tested):
        yield f"The study gives {counted(untested, 'contrast')} an interval and no test."
