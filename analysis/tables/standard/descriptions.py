"""Tables of what is known before any model runs: the corpora, and the formats' targets."""

import inspect
from collections.abc import Callable, Sequence

from ....corpora.text.sentences import CAUSES, WITH_GAPS
from ....experiments.design.conditions import TableSpec, axes_among, varying
from ....experiments.design.grouping import grouped
from ....formats import get_format
from ....formats.pipeline import pipeline_for
from ...data.evidence import Evidence, Fact
from ..registry import standard_table
from ..table import Cell, Table, names, number, percent, shared_axes

_BEFORE_TEST = ("train", "development", "confirmation")
_SPLIT_COUNTS = ("documents", "rows", "spans", "overlapping", "nested", "crossing", WITH_GAPS)


def _table(
    facts: Sequence[Fact],
    spec: TableSpec,
    always: Sequence[str],
    columns: dict[str, tuple[str, Callable[[Fact], Cell]]],
    note: str,
) -> Table:
    present = [axis for axis in axes_among(facts) if any(axis in fact for fact in facts)]
    shown = [axis for axis in present if axis in always or varying(facts, [axis])]
    rows = [
        names(fact.get(axis) for axis in shown)
        + [cell(fact).about(measure, fact) for measure, (_, cell) in columns.items()]
        for fact in facts
    ]
    fixed = {axis: value for axis, value in shared_axes(facts).items() if axis not in shown}
    header = [*shown, *(heading for heading, _ in columns.values())]
    return Table(spec.title, header, rows, len(shown), note, fixed)


def _if_any(facts: Sequence[Fact]) -> list[str]:
    return [WITH_GAPS] if any(fact.get(WITH_GAPS) for fact in facts) else []


@standard_table("corpora", "Corpora")
def corpora_table(evidence: Evidence, spec: TableSpec) -> Table:
    facts = []
    axes = axes_among(evidence.splits, ["split"])
    for own in grouped((tuple(map(f.get, axes)), f) for f in evidence.splits).values():
        before = [fact for fact in own if fact["split"] in _BEFORE_TEST]
        together = {name: sum(fact.get(name, 0) for fact in before) for name in _SPLIT_COUNTS}
        facts += before
        facts += [{**before[0], **together, "split": "all before test"}] if len(before) > 1 else []
        facts += [fact for fact in own if fact not in before]

    def share(count: str) -> tuple[str, Callable[[Fact], Cell]]:
        return count.replace("_", " "), lambda fact: percent(fact.get(count, 0), fact["spans"])

    columns = {
        "documents": ("documents", lambda fact: number(fact["documents"])),
        "rows": ("gold spans", lambda fact: number(fact["rows"])),
        **{count: share(count) for count in ("overlapping", "nested", "crossing", *_if_any(facts))},
    }
    note = "Gold spans include repeated rows. The rest are % of distinct spans."
    return _table(facts, spec, ["task", "split"], columns, note)


@standard_table("conversion", "Gold targets, read back")
def conversion_table(evidence: Evidence, spec: TableSpec) -> Table:
    columns = {
        "gold": ("gold spans", lambda fact: number(fact["gold"])),
        "mentions": ("mentions recovered", lambda f: percent(f["mentions"], f["gold"])),
        "positions": ("positions recovered", lambda f: percent(f["positions"], f["gold"])),
    }
    note = (
        "Gold is written as each format's targets, then parsed and grounded. The positions "
        "recovered are the recall of a perfect model. Gold that a window cuts is lost to both."
    )
    return _table(evidence.conversions, spec, ["split", "format", "grounder"], columns, note)


@standard_table("tagging", "Gold that tags cannot express")
def tagging_table(evidence: Evidence, spec: TableSpec) -> Table:
    def counted(key: str) -> tuple[str, Callable[[Fact], Cell]]:
        return key.replace("_", " "), lambda fact: number(fact.get(key, 0))

    columns = {key: counted(key) for key in ("spans", *CAUSES, *_if_any(evidence.tagging))}
    columns["ceiling"] = "ceiling", lambda fact: number(fact["ceiling"], f".{spec.digits}f")
    note = (
        "Distinct gold spans that no tagger can learn or find. Of two that overlap, the longer is "
        "kept. They still count as misses, so the ceiling is the recall of a perfect tagger."
    )
    return _table(evidence.tagging, spec, ["task", "split"], columns, note)


@standard_table("formats", "Formats and their targets")
def formats_table(evidence: Evidence, spec: TableSpec) -> Table:
    facts = []
    for (name, grounder), own in grouped(
        ((f["format"], f["grounder"]), f) for f in evidence.targets
    ).items():
        facts.append({"format": name, "grounder": grounder, "own": own})

    def extent(count: str) -> Callable[[Fact], Cell]:
        def cell(fact: Fact) -> Cell:
            if not (values := [own[count] for own in fact["own"] if own[count] is not None]):
                return number(None)
            low, high = min(values), max(values)
            text = "–".join(dict.fromkeys(f"{value:.0f}" for value in (low, high)))
            return Cell(text, {"least": low, "most": high})

        return cell

    def prose(text: str | None) -> Cell:
        return Cell((text or "").partition("\n")[0])

    def rule(fact: Fact) -> Cell:
        return prose(
            pipeline_for(get_format(fact["format"]), fact["grounder"]).grounder.description
        )

    columns = {
        "output": ("output", lambda fact: prose(inspect.getdoc(get_format(fact["format"])))),
        "rule": ("grounding", rule),
        "target_tokens": ("mean target tokens", extent("target_tokens")),
        "limit": ("generation limit", extent("limit")),
    }
    note = "Tokens of a training target, with its end token. Ranges are over tasks and models."
    return _table(facts, spec, ["format", "grounder"], columns, note)
