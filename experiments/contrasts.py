"""Contrast rules as pairs of conditions."""

from collections.abc import Iterable, Iterator, Sequence

from ..analysis.axes import FINE_TUNED
from ..analysis.conditions import Condition, Contrast, first_grounders, within
from .analyses import ContrastRule


def pairs(
    rule: ContrastRule, conditions: Sequence[Condition]
) -> Iterator[tuple[Condition, Condition]]:
    first, known = first_grounders(conditions), set(conditions)
    taggers = {(at.study, at.system) for at in conditions if "tagging" in at.stages}

    def is_tagger(at: Condition) -> bool:
        return (at.study, at.system) in taggers

    def side(condition: Condition, values: dict[str, str]) -> Condition:
        moved = condition.replace(**values)
        if is_tagger(moved):
            return moved.without("prompting", "decoding").replace(**values)
        if moved.regime != FINE_TUNED:
            moved = moved.without("training")
        if "grounder" in values or "grounder" in rule.where:
            return moved
        return moved.replace(grounder=first.get((moved.study, moved.format), ""))

    for condition in conditions:
        a, b = side(condition, rule.a), side(condition, rule.b)
        # A tagger has no format and a prompted model no training size, so `b` may have to lead.
        leader = a if side(a, rule.b) == b else b
        leads = condition == leader and within(leader, rule.where)
        fits = rule.names_the_same_axes() or is_tagger(a) or is_tagger(b)
        if leads and fits and a != b and {a, b} <= known:
            yield a, b


def without_repeats(contrasts: Iterable[Contrast]) -> tuple[Contrast, ...]:
    """A test declared twice is still one test, and must not enlarge its family."""
    kept: dict[object, Contrast] = {}
    for contrast in contrasts:
        kept.setdefault((frozenset(contrast[:2]), contrast.family), contrast)
    tested = {contrast[:2] for contrast in kept.values() if contrast.family}
    return tuple(c for c in kept.values() if c.family or c[:2] not in tested)
