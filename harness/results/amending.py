"""Changing the settings of a stored study that need no model, as `report --set` does."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...analysis.data.description import DeclaredContrast, Part
from ...analysis.data.facts import tagging_counts
from ...analysis.tables.building import REPORT_NAMES
from ...corpora.errors import SpanrefError, listing, log, unknown
from ...experiments.design.conditions import Condition
from ...experiments.design.factors import ABLATION_FAMILY, DEVELOPMENT, THRESHOLD
from ...experiments.design.votes import PlannedVote
from ...experiments.planning.changes import in_words, leaves, overlap, with_change
from ...experiments.planning.contrasts import without_repeats
from ...experiments.planning.loading import validated
from ...experiments.planning.pools import check_pools
from ...experiments.planning.rules import Rules
from ...experiments.settings.analyses import Analyses
from ...experiments.settings.files import Content
from ...experiments.settings.schema import Grounders
from ...experiments.settings.sections import Section, Threshold
from ...experiments.settings.tasks import Task
from ...formats import get_format
from ...scorers.counts import Protocol
from ..store.manifest import Manifest, as_rule
from ..store.store import Store

_CHANGEABLE = (
    *("grounders.*", "tasks.*.protocol", "tasks.*.external.*.protocol"),
    *(THRESHOLD, "contrasts", "tables", "statistics"),
)


class _Scored(Section):
    """The keys of a task, or of an external set, that say how it is scored."""

    protocol: Protocol = "strict"
    external: dict[str, "_Scored"] = {}

    def applied_to(self, task: Task) -> Task:
        external = {
            name: own.model_copy(update={"protocol": self.external.get(name, _Scored()).protocol})
            for name, own in task.external.items()
        }
        return task.model_copy(update={"protocol": self.protocol, "external": external})


class _PartChanges(Analyses):
    """The keys of one part that a report can change."""

    grounders: Grounders
    tasks: dict[str, _Scored]
    min_confidence: Threshold = None


def amended(manifest: Manifest, store: Store, changes: Mapping[str, Any]) -> Manifest:
    """A copy of the study with these dotted keys set."""
    if not changes:
        return manifest
    before, manifest = manifest, manifest.model_copy(deep=True)
    content = _as_study_file(manifest)
    for dotted, value in changes.items():
        _check_key(manifest, dotted, value)
        content = with_change(content, dotted, value, f"--set {dotted}")
    for own in content.pop("parts"):
        changed = validated(_PartChanges, own, REPORT_NAMES)
        _set_grounders(manifest, changed)
        _set_protocols(manifest.parts[changed.name], changed.tasks, store)
        _set_threshold(manifest.parts[changed.name], changed.min_confidence)
    manifest.votes = [_following_vote(vote, before, manifest) for vote in manifest.votes]
    _set_analyses(manifest, before, validated(Analyses, content, REPORT_NAMES))
    manifest.changes = [*manifest.changes, *in_words(changes)]
    return manifest


def _as_study_file(manifest: Manifest) -> Content:
    scored: Any = {"protocol": True, "external": {"__all__": {"protocol"}}}
    parts = [
        {
            "name": name,
            "grounders": part.grounders,
            THRESHOLD: part.settings.min_confidence,
            "tasks": {
                n: task.model_dump(include=scored) for n, task in part.settings.tasks.items()
            },
        }
        for name, part in manifest.parts.items()
    ]
    tables = {name: as_rule(table) for name, table in manifest.tables.items()}
    statistics = manifest.statistics.model_dump()
    return {"name": manifest.name, "parts": parts, "tables": tables, "statistics": statistics}


def _check_key(manifest: Manifest, dotted: str, value: Any) -> None:
    parts = manifest.parts.values()
    tasks = [item for part in parts for item in part.settings.tasks.items()]
    named = {
        "grounders": ("format", {fmt for part in parts for fmt in part.grounders}),
        "tasks": ("task", {name for name, _ in tasks}),
        "external": ("external set", {name for _, task in tasks for name in task.external}),
    }
    for keys in leaves(dotted, value):
        allowed = (key.split(".") for key in _CHANGEABLE)
        if "*" in keys[::2] or not any(len(keys) >= len(k) and overlap(k, keys) for k in allowed):
            raise SpanrefError(
                f"--set {'.'.join(keys)}: a report can change only {listing(_CHANGEABLE)}. "
                "Anything else needs `spanref run`."
            )
        for key, name in zip(keys[::2], keys[1::2], strict=False):
            if keys[0] in named and key in named and name not in ("*", *named[key][1]):
                kind, known = named[key]
                raise SpanrefError(f"--set {dotted}: {unknown(f'{kind} here', name, known)}")


def _set_grounders(manifest: Manifest, changed: _PartChanges) -> None:
    part = manifest.parts[changed.name]
    part.grounders = {
        f: changed.grounders.get(f) or [get_format(f).grounder] for f in part.grounders
    }
    for fact in part.targets:
        fact["grounder"] = part.grounders[fact["format"]][0]
    for entry in manifest.entries():
        if entry.at.study == changed.name and (names := part.grounders.get(entry.at.format)):
            entry.conditions = [entry.at.replace(grounder=name) for name in names]


def _set_protocols(part: Part, tasks: Mapping[str, _Scored], store: Store) -> None:
    tagging = []
    for fact in part.tagging:
        name, split = fact["task"], fact["split"]
        protocol = tasks[name].external.get(split, tasks[name]).protocol
        # The training set is not stored, so its ceiling under another protocol is unknown.
        if protocol == part.settings.tasks[name].protocol_of(split):
            tagging.append(fact)
        elif (corpus := part.corpora[name].get(split)) and corpus.key:
            tagging.append(fact | tagging_counts(store.corpus(corpus.key), protocol))
    part.tagging = tagging
    for cell in (part, *part.cells):
        scored = {name: tasks[name].applied_to(task) for name, task in cell.settings.tasks.items()}
        cell.settings = cell.settings.model_copy(update={"tasks": scored})
        for name, task in scored.items():
            for split, corpus in cell.corpora[name].items():
                corpus.protocol = task.protocol_of(split)


def _set_threshold(part: Part, threshold: float | None) -> None:
    if threshold == part.settings.min_confidence:
        return
    if any(cell.settings.min_confidence != part.settings.min_confidence for cell in part.cells):
        raise SpanrefError(f"--set {THRESHOLD}: the study varies it, so it needs `spanref run`")
    for cell in (part, *part.cells):
        cell.settings = cell.settings.model_copy(update={THRESHOLD: threshold})


def _following(places: Sequence[Condition], before: Manifest, now: Manifest) -> list[Condition]:
    """Those under their format's first grounder get its new first, unless grounders vary."""

    def moved(at: Condition) -> Condition:
        was = before.parts[at.study].grounders.get(at.format, [None])[0]
        kept = at.grounder != was or any(
            (other.study, other.format) == (at.study, at.format) and other.grounder != was
            for other in places
        )
        return at if kept else at.replace(grounder=now.parts[at.study].grounders[at.format][0])

    return [*map(moved, places)]


def _following_vote(vote: PlannedVote, before: Manifest, now: Manifest) -> PlannedVote:
    places = _following([voter.at for voter in vote.voters], before, now)
    for at in places:
        if at.grounder not in now.parts[at.study].grounders.get(at.format, [at.grounder]):
            raise SpanrefError(f"the vote {vote.at.system} reads {at.format} with {at.grounder}")
    voters = (voter._replace(at=at) for voter, at in zip(vote.voters, places, strict=True))
    return vote.model_copy(update={"voters": tuple(voters)})


def _set_analyses(manifest: Manifest, before: Manifest, changed: Analyses) -> None:
    rules = _rules_over(manifest)
    declared, known = before.declared_contrasts(), set(rules.conditions)
    for contrast in declared:
        is_ablation = (contrast.family or "").rpartition(": ")[2] == ABLATION_FAMILY
        a, b = _following(contrast[:2], before, manifest)
        if changed.contrasts is not None and not is_ablation:
            continue
        if (moved := contrast._replace(a=a, b=b)) not in declared and moved.conditions <= known:
            rules.contrasts.append(moved)
        elif contrast.conditions <= known:
            rules.contrasts.append(contrast)
        else:
            lost = next(at for at in contrast.pairs[0] if at not in known)
            log.warning(f"the contrasts of {lost.format} under {lost.grounder} are left out.")
    for number, rule in enumerate(changed.contrasts or ()):
        rules.add_contrasts(rule, f"--set contrasts[{number}]")
    for name, table in changed.tables.items():
        faults = len(rules.unmatched)
        rules.add_table(name, table)
        if rules.tables[name] == before.tables.get(name):  # It was not this change's to match.
            for fault in rules.unmatched[faults:]:
                log.warning(f"after your changes, a rule no longer applies in full: {fault}")
            del rules.unmatched[faults:]
    if rules.unmatched:
        raise SpanrefError(rules.unmatched[0])
    made = ((at, entry.seeds) for entry in manifest.runs for at in entry.conditions)
    check_pools(rules, lambda at: manifest.corpus_of(at).protocol, made)
    for a, b in (pair for contrast in rules.contrasts for pair in contrast.pairs):
        if len({(own.key, own.protocol) for own in map(manifest.corpus_of, (a, b))}) > 1:
            raise SpanrefError(
                f"{a.study} and {b.study} differ in the gold or protocol of {a.task}"
            )
    manifest.contrasts = [DeclaredContrast(**c._asdict()) for c in without_repeats(rules.contrasts)]
    manifest.tables = rules.tables
    manifest.statistics = changed.statistics


def _rules_over(manifest: Manifest) -> Rules:
    of_runs = dict.fromkeys(at for entry in manifest.runs for at in entry.conditions)
    conditions = [*of_runs, *(vote.at for vote in manifest.votes)]
    tuned = [factor for factor in manifest.facts()["factors"] if factor.tuned]
    searching = {f.study for f in tuned if manifest.parts[f.study].settings.splits != [DEVELOPMENT]}
    reported = [at for at in conditions if at.split != DEVELOPMENT or at.study not in searching]
    return Rules([*manifest.parts], conditions, reported, {factor.name for factor in tuned})
