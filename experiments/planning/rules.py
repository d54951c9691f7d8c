"""Working out a study's rules for contrasts and tables over its conditions."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from ...corpora.errors import SpanrefError
from ..design.axes import INAPPLICABLE
from ..design.conditions import Condition, Contrast, TableSpec, axes_among, within
from ..design.only import check_wanted
from ..settings.analyses import ContrastRule, TableRule
from .contrasts import contrasts_of


@dataclass
class Rules:
    """The contrasts and tables that the rules so far have given."""

    parts: list[str]
    conditions: list[Condition]
    reported: list[Condition]  # Those that are not scored only to choose a value.
    tuned: Collection[str]  # The factors whose values are chosen on development data.
    contrasts: list[Contrast] = field(default_factory=list)
    tables: dict[str, TableSpec] = field(default_factory=dict)
    unmatched: list[str] = field(default_factory=list)  # Why each idle rule is so.

    def add_contrasts(self, rule: ContrastRule, place: str | None) -> None:
        """`place` is where the rule was written. A default rule has none, and may match nothing."""
        # The search would otherwise enlarge every family, and cost the tests their power.
        asks_for_search = "split" in rule.where or {*self.tuned} & {*rule.a, *rule.b}
        found = contrasts_of(rule, self.conditions if asks_for_search else self.reported)
        self.contrasts += found
        sides = [{axis: [value] for axis, value in side.items()} for side in (rule.a, rule.b)]
        if place and (fault := self._stranger([*sides, rule.where])):
            self.unmatched.append(f"{place}: {fault}")
        elif place and not found:
            self.unmatched.append(f"{place}: it matches no two different conditions of this study")

    def add_table(self, name: str, table: TableRule) -> None:
        where, place = {"study": self.parts, **table.where}, f"tables.{name}"
        if fault := self._stranger([where, {axis: [] for axis in table.across}]):
            self.unmatched.append(f"{place}: {fault}")
        elif not any(within(condition, where) for condition in self.conditions):
            self.unmatched.append(f"{place}: it matches no condition of this study")
        self.tables[name] = TableSpec(**table.model_dump(exclude={"where"}), where=where)
        if table.difference:
            rest = {axis: values for axis, values in where.items() if axis not in table.across}
            rule = ContrastRule(**table.difference.model_dump(), where=rest)
            self.add_contrasts(rule.model_copy(update={"pool": table.pool}), place)

    def _stranger(self, named: Iterable[Mapping[str, list[str]]]) -> str | None:
        def known(axis: str) -> set[str]:
            return {condition.get(axis, INAPPLICABLE) for condition in self.conditions}

        try:
            for wanted in filter(None, named):
                check_wanted(wanted, axes_among(self.conditions), known, "in this study")
        except SpanrefError as error:
            return str(error)
        return None
