"""Contrast rules as pairs of conditions."""

from collections.abc import Iterable, Iterator, Sequence

from ..analysis.conditions import (
    ALL_DOCUMENTS,
    INAPPLICABLE,
    Condition,
    Contrast,
    first_grounders,
    within,
)
from ..formats.grammar import UNCONSTRAINED
from .analyses import ContrastRule
from .regimes import FINE_TUNED

_AS_TAGGER: dict[str, str] = dict.fromkeys(("prompt", "regime", "format", "grounder"), INAPPLICABLE)
_AS_TAGGER["constraint"] = UNCONSTRAINED


def pairs(
    rule: ContrastRule, conditions: Sequence[Condition]
) -> Iterator[tuple[Condition, Condition]]:
    first, known = first_grounders(conditions), set(conditions)
    taggers = {(own.study, own.system) for own in conditions if own.is_tagger}

    def side(condition: Condition, values: dict[str, str]) -> Condition:
        moved = condition._replace(**values)
        if (moved.study, moved.system) in taggers:
            return moved._replace(**_AS_TAGGER | values)
        if moved.regime != FINE_TUNED:
            moved = moved._replace(training_size=ALL_DOCUMENTS)
        if "grounder" in values or "grounder" in rule.where:
            return moved
        return moved._replace(grounder=first.get((moved.study, moved.format), ""))

    for condition in conditions:
        a, b = side(condition, rule.a), side(condition, rule.b)
        # A tagger has no format and a prompted model no training size, so `b` may have to lead.
        leader = a if side(a, rule.b) == b else b
        leads = condition == leader and within(leader._asdict(), rule.where)
        fits = rule.names_the_same_axes() or a.is_tagger or b.is_tagger
        if leads and fits and a != b and {a, b} <= known:
            yield a, b


def without_repeats(contrasts: Iterable[Contrast]) -> tuple[Contrast, ...]:
    """A test declared twice is still one test, and must not enlarge its family."""
    kept: dict[object, Contrast] = {}
    for contrast in contrasts:
        kept.setdefault((frozenset(contrast[:2]), contrast.family), contrast)
    tested = {contrast[:2] for contrast in kept.values() if contrast.family}
    return tuple(c for c in kept.values() if c.family or c[:2] not in tested)
