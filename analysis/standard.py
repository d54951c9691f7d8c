"""The tables that every study gets, and the building of those that its file declares."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ..scorers.notices import strictness_losses
from ..scorers.routes import ROUTES
from .conditions import TableSpec
from .descriptions import conversion_table, corpora_table, formats_table, tagging_table
from .differences import differences_table
from .error_tables import (
    boundaries_table,
    confusion_table,
    length_table,
    mentions_table,
    position_table,
)
from .findings import Findings
from .grounding import grounders_table, tolerances_table
from .labels import labels_table
from .losses import losses_table
from .measures import pooled
from .pivot import pivot
from .power import power_table
from .robustness import agreement_table, seeds_table
from .strata import strata_table
from .sweeps.ablation import ablation_table
from .sweeps.effects import effects_table
from .sweeps.ranking import ranking_table
from .sweeps.selection import selection_table
from .table import Table
from .unseen import unseen_table

Builder = Callable[[Findings, TableSpec], Table]


def _showing(*measures: str, note: str = "", every_grounder: bool = True) -> Builder:
    def build(findings: Findings, spec: TableSpec) -> Table:
        spec = replace(spec, measures=list(measures), note=note)
        return pivot(findings, spec, every_grounder=every_grounder)

    return build


def _with_losses(
    findings: Findings, spec: TableSpec, measures: list[str], notes: list[str]
) -> Table:
    """Adds a column for each loss that the scores do not show, if any run has it."""
    if any(strictness_losses(run.row["f1"], run.row["lenient_f1"]) for run in findings.runs):
        measures.insert(measures.index("f1") + 1, "lenient_f1")
        notes.append(
            "Some outputs score far more when fences, prose and stray spaces are read past, as the "
            "lenient F1 does. Report both."
        )
    if pooled(findings.runs, "queries_failed"):
        measures.append("failed")
        notes.append("A failed answer is an error, a filter or a refusal. Its gold is missed.")
    if pooled(findings.runs, "queries_looped"):
        measures.append("looped")
        notes.append("An output that was stopped in a loop is parsed as far as it got.")
    if pooled(findings.runs, "other_labels"):
        measures.append("other_labels")
        notes.append(
            "Items with other labels than the task's are left out of precision. To count them as "
            "false positives, add those to the task's `labels`."
        )
    return _showing(*measures, note=" ".join(notes))(findings, spec)


def _overview(findings: Findings, spec: TableSpec) -> Table:
    measures = ["f1", "syntax_valid", "fully_parsed", "grounded", "correct"]
    return _with_losses(findings, spec, measures, [])


def _scores(findings: Findings, spec: TableSpec) -> Table:
    measures = ["runs", "f1", "precision", "recall", "ceiling", "ceiling_precision"]
    measures += ["precision_with_ungrounded", "f1_with_ungrounded"]
    note = (
        "The ceiling is the recall of a perfect model. Its precision is below 1 where even a "
        "perfect answer is grounded in wrong places. Ungrounded candidates are no false "
        "positives, so invention is free; * counts them as such."
    )
    return _with_losses(findings, spec, measures, [note])


def _leakage(findings: Findings, spec: TableSpec) -> Table:
    note = (
        "A document is leaked if the run's training set has the same text, which a prompted model "
        "sees only as an example. The two parts hold different documents, so their gap is not "
        "the effect of the leak alone."
    )
    affected = {run.condition.corpus for run in findings.runs if run.leaked}
    runs = [run for run in findings.runs if run.condition.corpus in affected]
    show = _showing("leaked", "f1", "f1_clean", "f1_leaked", note=note)
    return show(replace(findings, runs=runs), spec)


def _memory(findings: Findings, spec: TableSpec) -> Table:
    note = (
        "A gold span is seen if the run's training documents have its exact string as a gold "
        "mention. For a prompted model or an imported run, those are the task's."
    )
    known = {run.condition.corpus for run in findings.runs if run.seen is not None}
    runs = [run for run in findings.runs if run.condition.corpus in known]
    show = _showing("seen", "recall", "recall_seen", "recall_unseen", note=note)
    return show(replace(findings, runs=runs), spec)


def _transitions(findings: Findings, spec: TableSpec) -> Table:
    counted = {r.condition for r in findings.runs if r.row.get("illegal_transitions") is not None}
    runs = [run for run in findings.runs if run.condition in counted]
    note = "Steps that IOB2 forbids, such as O to I, summed over runs. Such an I opens a span."
    return _showing("runs", "illegal_transitions", note=note)(replace(findings, runs=runs), spec)


def _parsing(findings: Findings, spec: TableSpec) -> Table:
    findings = findings.with_stage("parse")
    measures = ["syntax_valid", "shape_valid", "fully_parsed", "partly_parsed", "no_candidate"]
    note = "These are flags, not shares of one whole."
    if pooled(findings.runs, "queries") > pooled(findings.runs, "documents"):
        measures.append("queries_fully_parsed")
        note += " A document passes only if all its queries do."
    measures += ["truncated", "in_order", "rejected", "commonest_rejection"]
    # Only a lenient reading parses otherwise than the first grounder does.
    once = {*findings.once_each()}
    runs = [run for run in findings.runs if run in once or "+lenient" in run.condition.grounder]
    return _showing(*measures, note=note)(replace(findings, runs=runs), spec)


def _cost(findings: Findings, spec: TableSpec) -> Table:
    measures = ["prompt_tokens", "output_tokens", "training_seconds", "generation_seconds"]
    note = (
        "Summed over runs. An adapter that several rows share counts in each. A tagger's "
        "generation time is that of tagging."
    )
    if any(run.provenance.get("reasoning_tokens") for run in findings.runs):
        measures.insert(2, "reasoning_tokens")
        note += " Reasoning tokens are among the output tokens."
    return _showing(*measures, note=note, every_grounder=False)(findings, spec)


STANDARD_TABLES: dict[str, tuple[str, Builder]] = {
    "overview": ("F1, and what passed each stage", _overview),
    "scores": ("Scores", _scores),
    "differences": ("Differences", differences_table),
    "power": ("The smallest difference that could be detected", power_table),
    "selection": ("The search on development data", selection_table),
    "effects": ("The effect of each factor", effects_table),
    "ablation": ("Each change against the base", ablation_table),
    "ranking": ("Where the ranking of formats flips", ranking_table),
    "leakage": ("Leaked and clean documents", _leakage),
    "seen": ("Mentions seen and unseen in training", _memory),
    "unseen": ("Differences on mentions unseen in training", unseen_table),
    "labels": ("F1 by label", labels_table),
    "confusion": ("Confusion of labels", confusion_table),
    "parsing": ("Syntax, parsing, truncation and order", _parsing),
    "routes": (
        "Routes",
        _showing(
            *("candidates", *ROUTES, "omitted"),
            note="A gold span is omitted when no candidate explains it.",
        ),
    ),
    "boundaries": ("Boundary errors", boundaries_table),
    "mentions": ("The commonest missed and spurious mentions", mentions_table),
    "recall-position": ("Recall by position", position_table),
    "recall-length": ("Recall by a mention's length", length_table),
    "grounders": ("Where other grounders win and lose", grounders_table),
    "tolerances": ("What each tolerance recovered", tolerances_table),
    "relaxed": (
        "Relaxed scores",
        _showing(
            *("f1", "relaxed_f1", "relaxed_precision", "relaxed_recall"),
            note="Relaxed scores pair predictions with gold one to one, exact matches first and "
            "then overlaps with the same label. They only diagnose boundaries.",
        ),
    ),
    "matching": (
        "Strict, exact, partial and type matches",
        _showing(
            *("f1", "exact_f1", "partial_f1", "type_f1"),
            note="Exact needs the offsets, with any label. Partial also gives half for an overlap. "
            "Type needs the label and an overlap.",
        ),
    ),
    "seeds": ("F1 by training seed", partial(seeds_table, kind="seed")),
    "example-sets": ("F1 by set of examples", partial(seeds_table, kind="example_seed")),
    "samples": ("F1 by sample", partial(seeds_table, kind="sample_seed")),
    "agreement": ("Agreement between ways of serving", agreement_table),
    "strata-length": ("By document length", partial(strata_table, by="length")),
    "strata-density": ("By density of spans", partial(strata_table, by="density")),
    "strata-repeats": ("By repeated mentions", partial(strata_table, by="repeats")),
    "strata-overlap": ("By overlapping spans", partial(strata_table, by="overlap")),
    "strata-limit": ("By reaching the limit", partial(strata_table, by="limit")),
    "losses": ("Losses in training", losses_table),
    "corpora": ("Corpora", corpora_table),
    "conversion": ("Gold targets, read back", conversion_table),
    "tagging": ("Gold that tags cannot express", tagging_table),
    "transitions": ("Illegal transitions", _transitions),
    "formats": ("Formats and their targets", formats_table),
    "cost": ("Cost", _cost),
}


def build_table(name: str, spec: TableSpec, findings: Findings) -> Table:
    findings = findings.within(spec.where)
    if spec.like is None:
        return pivot(findings, replace(spec, title=spec.title or name))
    title, build = STANDARD_TABLES[spec.like]
    table = build(findings, replace(spec, title=spec.title or title))
    return replace(table, note=f"{table.note} {spec.note}".strip())


def standard_tables(findings: Findings) -> dict[str, Table]:
    """Those with nothing to show are left out."""
    tables = {name: build_table(name, TableSpec(like=name), findings) for name in STANDARD_TABLES}
    return {name: table for name, table in tables.items() if table.rows}
