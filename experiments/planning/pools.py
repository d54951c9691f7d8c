"""Refusing a mean over tasks whose scores are not of one kind."""

from collections.abc import Callable, Iterable

from ...corpora.errors import SpanrefError
from ..design.axes import Seeds
from ..design.conditions import Condition, within
from ..design.grouping import grouped
from .rules import Rules


def check_pools(
    rules: Rules, protocol_of: Callable[[Condition], str], runs: Iterable[tuple[Condition, Seeds]]
) -> None:
    pooled = [contrast for contrast in rules.contrasts if contrast.tasks]
    seeds = grouped(runs) if pooled else {}
    for first, *rest in (side for own in pooled for side in zip(*own.pairs, strict=True)):
        for at in rest:
            place = f"a contrast pools the tasks {first.task!r} and {at.task!r}"
            if (ours := protocol_of(first)) != (theirs := protocol_of(at)):
                raise SpanrefError(
                    f"{place}, whose protocols are {ours} and {theirs}. Give them the same."
                )
            if {*seeds.get(first, ())} != {*seeds.get(at, ())}:
                raise SpanrefError(f"{place}, but {at.system} has other seeds on each")
    for name, table in rules.tables.items():
        if "task" in (*table.pool, *(table.across if table.average else ())):
            protocols = {protocol_of(at) for at in rules.conditions if within(at, table.where)}
            if "mentions" in protocols and len(protocols) > 1:
                raise SpanrefError(
                    f"tables.{name}: it averages tasks under the protocols "
                    f"{' and '.join(sorted(protocols))}. Give them the same."
                )
