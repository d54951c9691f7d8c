"""Contrast rules as pairs of conditions."""

from collections.abc import Iterable, Iterator, Sequence

from ..analysis.conditions import Condition, Contrast, first_grounders, within
from .analyses import ContrastRule


def pairs(
    rule: ContrastRule, conditions: Sequence[Condition]
) -> Iterator[tuple[Condition, Condition]]:
    first, known = first_grounders(conditions), set(conditions)

    def side(condition: Condition, values: dict[str, str]) -> Condition:
        moved = condition._replace(**values)
        if "grounder" in values or "grounder" in rule.where:
            return moved
        return moved._replace(grounder=first.get((moved.study, moved.format), ""))

    for a in conditions:
        if side(a, rule.a) == a and within(a._asdict(), rule.where):
            b = side(a, rule.b)
            if b != a and b in known:
                yield a, b


def without_repeats(contrasts: Iterable[Contrast]) -> tuple[Contrast, ...]:
    """A test declared twice is still one test, and must not enlarge its family."""
    kept: dict[object, Contrast] = {}
    for contrast in contrasts:
        kept.setdefault((frozenset(contrast[:2]), contrast.family), contrast)
    tested = {contrast[:2] for contrast in kept.values() if contrast.family}
    return tuple(c for c in kept.values() if c.family or c[:2] not in tested)
