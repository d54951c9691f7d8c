"""Tables of what is known before any model runs: the corpora, and the formats' targets."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..corpora import Document
from ..corpora.sentences import CAUSES, with_gold
from ..formats import get_format
from ..formats.pipeline import pipeline_for
from ..scorers import Evaluation
from ..scorers.counts import Protocol, count, total
from .conditions import TableSpec, axes_among, varying
from .factors import is_factor
from .findings import Fact, Findings, grouped
from .table import Cell, Table, names, number, percent, shared_axes

_BEFORE_TEST = ("train", "development", "confirmation")
_SPLIT_COUNTS = ("documents", "rows", "spans", "overlapping", "nested", "crossing")


def conversion_counts(corpus: Sequence[Document], roundtrip: Evaluation) -> dict[str, int]:
    """How much gold survives being written as targets and read back."""
    mentions = 0
    for document, trace in zip(corpus, roundtrip.traces, strict=True):
        gold = Counter((document.text[start:end], label) for start, end, label in {*document.spans})
        read = Counter((item.candidate.mention, item.candidate.label) for item in trace.candidates)
        mentions += (gold & read).total()  # pyright: ignore[reportOperatorIssue]
    score = roundtrip.score
    return {"gold": score.tp + score.fn, "mentions": mentions, "positions": score.tp}


def tagging_counts(corpus: Sequence[Document], protocol: Protocol) -> dict[str, float]:
    """How much gold survives being written as a tag for each token."""
    lost, counts = Counter[str](), []
    for document in corpus:
        sentences, own = with_gold(document)
        lost += own
        kept = [span for sentence in sentences for span in sentence.in_document(sentence.spans)]
        counts.append(count(document, kept, protocol))
    spans, ceiling = sum(len({*document.spans}) for document in corpus), total(counts).recall
    return {"spans": spans, **{cause: lost[cause] for cause in CAUSES}, "ceiling": ceiling}


def without_idle_factors(facts: Sequence[Fact]) -> list[dict[str, Any]]:
    """A window changes no count of documents, so those counts are given once."""

    def without(fact: Fact, names: Sequence[str]) -> dict[str, Any]:
        return {key: value for key, value in fact.items() if key not in names}

    def kinds(found: Iterable[Fact]) -> int:
        return len({frozenset(fact.items()) for fact in found})

    places = [{axis: f[axis] for axis in axes_among([f]) if axis in f} for f in facts]
    idle = []
    for factor in filter(is_factor, axes_among(facts)):
        dropped = [*idle, factor]
        if kinds(without(f, dropped) for f in facts) == kinds(without(p, dropped) for p in places):
            idle.append(factor)
    kept = (without(fact, idle) for fact in facts)
    return list({frozenset(fact.items()): fact for fact in kept}.values())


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


def corpora_table(findings: Findings, spec: TableSpec) -> Table:
    facts = []
    axes = axes_among(findings.splits, ["split"])
    for own in grouped((tuple(map(f.get, axes)), f) for f in findings.splits).values():
        before = [fact for fact in own if fact["split"] in _BEFORE_TEST]
        together = {name: sum(fact[name] for fact in before) for name in _SPLIT_COUNTS}
        facts += before
        facts += [{**before[0], **together, "split": "all before test"}] if len(before) > 1 else []
        facts += [fact for fact in own if fact not in before]

    def share(count: str) -> tuple[str, Callable[[Fact], Cell]]:
        return count, lambda fact: percent(fact[count], fact["spans"])

    columns = {
        "documents": ("documents", lambda fact: number(fact["documents"])),
        "rows": ("gold spans", lambda fact: number(fact["rows"])),
        **{count: share(count) for count in ("overlapping", "nested", "crossing")},
    }
    note = "Gold spans include repeated rows. The last three are % of distinct spans."
    return _table(facts, spec, ["task", "split"], columns, note)


def conversion_table(findings: Findings, spec: TableSpec) -> Table:
    columns = {
        "gold": ("gold spans", lambda fact: number(fact["gold"])),
        "mentions": ("mentions recovered", lambda f: percent(f["mentions"], f["gold"])),
        "positions": ("positions recovered", lambda f: percent(f["positions"], f["gold"])),
    }
    note = (
        "Gold is written as each format's targets, then parsed and grounded. The positions "
        "recovered are the recall of a perfect model. Gold that a window cuts is lost to both."
    )
    return _table(findings.conversions, spec, ["split", "format", "grounder"], columns, note)


def tagging_table(findings: Findings, spec: TableSpec) -> Table:
    def counted(key: str) -> tuple[str, Callable[[Fact], Cell]]:
        return key.replace("_", " "), lambda fact: number(fact[key])

    columns = {key: counted(key) for key in ("spans", *CAUSES)}
    columns["ceiling"] = "ceiling", lambda fact: number(fact["ceiling"], f".{spec.digits}f")
    note = (
        "Distinct gold spans that no tagger can learn or find. Of two that overlap, the longer is "
        "kept. They still count as misses, so the ceiling is the recall of a perfect tagger."
    )
    return _table(findings.tagging, spec, ["task", "split"], columns, note)


def formats_table(findings: Findings, spec: TableSpec) -> Table:
    facts = []
    for (name, grounder), own in grouped(
        ((f["format"], f["grounder"]), f) for f in findings.targets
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
