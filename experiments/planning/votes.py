"""Which runs take part in each vote. A vote is no job: it is counted whenever it is reported."""

from collections.abc import Collection, Iterator, Sequence

from ...corpora.errors import SpanrefError, listing
from ..design.axes import INAPPLICABLE, SEEDS, axes_in
from ..design.conditions import Condition, axes_among, label, varying
from ..design.grouping import grouped
from ..design.only import check_wanted
from ..design.votes import PlannedVote, Voter, joined_name
from ..settings.imports import Imported
from ..settings.votes import Vote
from .runs import PlannedRun


def planned_votes(
    vote: Vote, runs: Sequence[PlannedRun], tuned: Collection[str]
) -> list[PlannedVote]:
    """One for each training set, task and split on which all the chosen runs were made."""
    # The values that a search tried are no system of the study, unless the vote names them.
    searched = {*tuned} - vote.of.keys()
    runs = [run for run in runs if run.options or not searched & run.factors.keys()]
    trained = {run.at for run in runs if run.sources and not isinstance(run.source, Imported)}
    chosen, apart = [*_chosen(vote, runs)], [a for a in axes_in("training") if a not in vote.of]

    def training_of(voter: Voter) -> tuple[str, ...] | None:
        is_trained = voter.at.replace(grounder=INAPPLICABLE) in trained
        return voter.at.on(apart) if is_trained else None

    kinds = [*dict.fromkeys(filter(None, map(training_of, chosen)))]
    if len(kinds) < 2:
        return _on_each_corpus(vote, chosen)
    by_kind = ([v for v in chosen if training_of(v) in (kind, None)] for kind in kinds)
    return [planned for voters in by_kind for planned in _on_each_corpus(vote, voters)]


def _on_each_corpus(vote: Vote, chosen: Sequence[Voter]) -> list[PlannedVote]:
    by_corpus = grouped((voter.at.corpus, voter) for voter in chosen)
    everyone = {_whoever(voter): voter for voter in chosen}
    if (count := len(everyone)) < 2:
        raise SpanrefError(f"`of` matches {'one run' if count else 'no run'}, and a vote needs two")
    if (at_least := vote.at_least or count // 2 + 1) > count:
        raise SpanrefError(f"`at_least` is {at_least}, but `of` matches {count} runs")
    if not (whole := [voters for voters in by_corpus.values() if len(voters) == count]):
        shown = varying([voter.at for voter in chosen], axes_among([], ["task", "split"]))
        places = (
            f"{task} {split} has {listing({label(v.at, ['system', *shown]): 0 for v in voters}, 3)}"
            for (_, task, split), voters in by_corpus.items()
        )
        raise SpanrefError(
            f"its {count} runs are not all on one task and split, so they have different "
            f"documents: {'; '.join(places)}"
        )
    return [
        PlannedVote(at=_place(vote, voters), voters=tuple(voters), at_least=at_least)
        for voters in whole
    ]


def _chosen(vote: Vote, runs: Sequence[PlannedRun]) -> Iterator[Voter]:
    """A run that lacks an axis of `of`, as a tagger lacks a format, must be named by its system."""
    voters = [
        Voter(at=at, seeds=run.seeds)
        for run in runs
        for at in (run.conditions if "grounder" in vote.of else run.conditions[:1])
    ]
    axes = [*axes_among(voter.at for voter in voters), *SEEDS]

    def known(axis: str) -> set[str]:
        return {_value(voter, axis) for voter in voters} - {INAPPLICABLE}

    check_wanted(vote.of, axes, known, "among this study's runs")
    for voter in voters:
        lacking = [INAPPLICABLE] if "system" in vote.of else []
        if all(_value(voter, axis) in (*values, *lacking) for axis, values in vote.of.items()):
            yield voter


def _value(voter: Voter, axis: str) -> str:
    if axis in SEEDS:
        seed = dict(zip(SEEDS, voter.seeds, strict=True))[axis]
        return INAPPLICABLE if seed is None else str(seed)
    if voter.at.format == INAPPLICABLE and axis in axes_in("prompting", "decoding"):
        return INAPPLICABLE
    return voter.at.get(axis, INAPPLICABLE)


def _whoever(voter: Voter) -> object:
    """The same for one system's runs on every task and split."""
    return frozenset(i for i in voter.at.items() if i[0] not in ("task", "split")), voter.seeds


def _place(vote: Vote, voters: Sequence[Voter]) -> Condition:
    at = voters[0].at.without_factors().without("prompting", "decoding").replace(system=vote.system)
    trained_on = joined_name({voter.at.trained_on for voter in voters} - {INAPPLICABLE})
    size = joined_name(voter.at.training_size for voter in voters)
    return at.replace(trained_on=trained_on or INAPPLICABLE, training_size=size)
