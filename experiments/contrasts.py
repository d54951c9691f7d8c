"""A study's contrast rules as pairs of conditions."""

from collections.abc import Iterator
from itertools import combinations

from ..analysis.conditions import Condition, Contrast
from ..corpora.errors import SpanrefError, unknown
from .jobs import conditions_of
from .regimes import canonical_regime
from .schema import ContrastRule, Study


def contrasts_of(study: Study) -> list[Contrast]:
    """A study that declares none tests every pair of formats, all as one family."""
    rules = study.contrasts
    if rules is None:
        rules = [
            ContrastRule(a={"format": a}, b={"format": b}, family="all pairs")
            for a, b in combinations(study.formats, 2)
        ]
    conditions = conditions_of(study)
    contrasts: dict[tuple[frozenset[Condition], str | None], Contrast] = {}
    for number, rule in enumerate(rules):
        try:
            pairs = list(_pairs(rule, study, conditions))
            if not pairs:
                raise SpanrefError("it matches no two different conditions of this study")
        except SpanrefError as error:
            raise SpanrefError(f"contrasts[{number}]: {error}") from None
        for a, b in pairs:
            # A test declared twice is still one test, and must not enlarge its family.
            contrasts.setdefault((frozenset((a, b)), rule.family), Contrast(a, b, rule.family))
    return list(contrasts.values())


def _pairs(
    rule: ContrastRule, study: Study, conditions: list[Condition]
) -> Iterator[tuple[Condition, Condition]]:
    def checked(axis: str, value: str) -> str:
        value = canonical_regime(value) if axis == "regime" else value
        if value not in (known := {getattr(condition, axis) for condition in conditions}):
            raise SpanrefError(unknown(f"{axis} in this study", value, known))
        return value

    def side(condition: Condition, values: dict[str, str]) -> Condition:
        moved = condition._replace(**{axis: checked(axis, v) for axis, v in values.items()})
        if "grounder" in values or "grounder" in where:
            return moved
        return moved._replace(grounder=study.grounders_of(moved.format)[0])

    where = {axis: {checked(axis, v) for v in values} for axis, values in rule.where.items()}
    for a in conditions:
        if side(a, rule.a) == a and all(getattr(a, axis) in where[axis] for axis in where):
            b = side(a, rule.b)
            if b != a and b in conditions:
                yield a, b
