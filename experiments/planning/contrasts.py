"""Contrast rules as pairs of conditions."""

from collections.abc import Iterable, Iterator, Sequence, Set

from ..design.axes import FINE_TUNED, INAPPLICABLE, axes_in
from ..design.conditions import (
    Condition,
    Contrast,
    agreeing,
    first_grounders,
    within,
    without_ablation,
)
from ..design.factors import ABLATION_FAMILY, Factor, is_factor
from ..design.grouping import grouped
from ..settings.analyses import ContrastRule


def contrasts_of(rule: ContrastRule, conditions: Sequence[Condition]) -> list[Contrast]:
    each = [Contrast(a, b, rule.family) for a, b in _pairs(rule, conditions)]
    if not rule.pool:
        return each
    alike = grouped((contrast.over([INAPPLICABLE]), contrast.a.task) for contrast in each)
    return [contrast.over(tasks) for contrast, tasks in alike.items()]


def among(contrasts: Iterable[Contrast], conditions: Set[Condition]) -> Iterator[Contrast]:
    """Each that the conditions can fill, on the tasks where they can."""
    for contrast in contrasts:
        if tasks := [a.task for a, b in contrast.pairs if {a, b} <= conditions]:
            yield contrast.over(tasks) if contrast.tasks else contrast


def _pairs(
    rule: ContrastRule, conditions: Sequence[Condition]
) -> Iterator[tuple[Condition, Condition]]:
    """Two sides agree on every factor that both have and the rule does not name."""
    cells = grouped((at.without_factors(), at) for at in conditions)
    named = [axis for axis in (*rule.a, *rule.b) if is_factor(axis)]

    def side(place: Condition, values: dict[str, str]) -> list[Condition]:
        wanted = {axis: value for axis, value in values.items() if axis in named}
        where = {axis: kept for axis, kept in rule.where.items() if is_factor(axis)}
        return [
            at for at in cells[place] if wanted.items() <= at.factors.items() and within(at, where)
        ]

    for place_a, place_b in _places(rule, list(cells)):
        for a, b in agreeing(side(place_a, rule.a), side(place_b, rule.b), ignoring=named):
            if a != b:
                yield a, b


def _places(rule: ContrastRule, places: list[Condition]) -> Iterator[tuple[Condition, Condition]]:
    first, known = first_grounders(places), set(places)
    taggers = {(at.study, at.system) for at in places if "tagging" in at.stages}

    def is_tagger(at: Condition) -> bool:
        return (at.study, at.system) in taggers

    def side(place: Condition, named: dict[str, str]) -> Condition:
        moved = as_named(place, named)
        is_open = moved not in known and not named.keys() & axes_in("training")
        return moved.untrained() if is_open and moved.untrained() in known else moved

    def as_named(place: Condition, named: dict[str, str]) -> Condition:
        values = {axis: value for axis, value in named.items() if not is_factor(axis)}
        moved = place.replace(**values)
        if is_tagger(moved):
            return moved.without("prompting", "decoding").replace(**values)
        if moved.regime != FINE_TUNED:
            moved = moved.without("training")
        if "grounder" in values or "grounder" in rule.where:
            return moved
        return moved.replace(grounder=first.get((moved.study, moved.format), ""))

    for place in places:
        a, b = side(place, rule.a), side(place, rule.b)
        # A tagger has no format and a prompted model no training size, so `b` may have to lead.
        leader = a if side(a, rule.b) == b else b
        leads = place == leader and within(leader, rule.where)
        fits = rule.names_the_same_axes() or is_tagger(a) or is_tagger(b)
        if leads and fits and {a, b} <= known:
            yield a, b


def ablation_contrasts(
    factors: Sequence[Factor], conditions: Sequence[Condition]
) -> Iterator[Contrast]:
    """Each change against the base, under each format's first grounder."""
    first, known = first_grounders(conditions), set(conditions)
    for at in conditions:
        base = without_ablation(at, factors)
        if base != at and base in known and at.grounder == first[at.study, at.format]:
            yield Contrast(at, base, ABLATION_FAMILY)


def without_repeats(contrasts: Iterable[Contrast]) -> tuple[Contrast, ...]:
    """A test declared twice is still one test, and must not enlarge its family."""
    kept: dict[object, Contrast] = {}
    for contrast in contrasts:
        kept.setdefault((frozenset(contrast.conditions), contrast.family), contrast)
    tested = {contrast._replace(family=None) for contrast in kept.values() if contrast.family}
    return tuple(contrast for contrast in kept.values() if contrast not in tested)
