"""The standard tables that only show measures of each run."""

from dataclasses import replace

from ....experiments.design.conditions import TableSpec
from ....scorers.fates import FATES, STAGES
from ....scorers.notices import strictness_notices
from ....scorers.routes import ROUTES
from ...data.evidence import Evidence
from ...data.systems import systems_in
from ..measures import pooled
from ..pivot import pivot
from ..registry import Builder, standard_table
from ..table import Table


def _showing(*measures: str, note: str = "", every_grounder: bool = True) -> Builder:
    def build(evidence: Evidence, spec: TableSpec) -> Table:
        spec = replace(spec, measures=list(measures), note=note)
        return pivot(evidence, spec, every_grounder=every_grounder)

    return build


def _with_notices(
    evidence: Evidence, spec: TableSpec, measures: list[str], notes: list[str]
) -> Table:
    """Adds a column for each loss that the scores do not show, if any run has it."""
    if any(strictness_notices(run.row["f1"], run.row["lenient_f1"]) for run in evidence.runs):
        measures.insert(measures.index("f1") + 1, "lenient_f1")
        notes.append(
            "Some outputs score far more when fences, prose and stray spaces are read past, as the "
            "lenient F1 does. Report both."
        )
    if pooled(evidence.runs, "queries_failed"):
        measures.append("failed")
        notes.append("A failed answer is an error, a filter or a refusal. Its gold is missed.")
    if pooled(evidence.runs, "queries_looped"):
        measures.append("looped")
        notes.append("An output that was stopped in a loop is parsed as far as it got.")
    if pooled(evidence.runs, "other_labels"):
        measures.append("other_labels")
        notes.append(
            "Items with other labels than the task's are left out of precision. To count them as "
            "false positives, add those to the task's `labels`."
        )
    return _showing(*measures, note=" ".join(notes))(evidence, spec)


@standard_table("overview", "F1, and what passed each stage")
def _overview(evidence: Evidence, spec: TableSpec) -> Table:
    measures = ["f1", "syntax_valid", "fully_parsed", "grounded", "correct"]
    return _with_notices(evidence, spec, measures, [])


@standard_table("f1-lost", "F1, and what each stage took")
def _f1_lost(evidence: Evidence, spec: TableSpec) -> Table:
    evidence = replace(evidence, runs=[run for own in systems_in(evidence) for run in own.runs])
    return _with_notices(evidence, spec, ["f1", *(f"f1_lost_{stage}" for stage in STAGES)], [])


@standard_table("scores", "Scores")
def _scores(evidence: Evidence, spec: TableSpec) -> Table:
    measures = ["runs", "f1", "precision", "recall", "ceiling", "ceiling_precision"]
    measures += ["precision_with_ungrounded", "f1_with_ungrounded"]
    note = (
        "The ceiling is the recall of a perfect model. Its precision is below 1 where even a "
        "perfect answer is grounded in wrong places. Ungrounded candidates are no false "
        "positives, so invention is free; * counts them as such."
    )
    return _with_notices(evidence, spec, measures, [note])


@standard_table("leakage", "Leaked and clean documents")
def _leakage(evidence: Evidence, spec: TableSpec) -> Table:
    note = (
        "A document is leaked if the run's training set has the same text, which a prompted model "
        "sees only as an example. The two parts hold different documents, so their gap is not "
        "the effect of the leak alone."
    )
    affected = {run.condition.corpus for run in evidence.runs if run.leaked}
    runs = [run for run in evidence.runs if run.condition.corpus in affected]
    show = _showing("leaked", "f1", "f1_clean", "f1_leaked", note=note)
    return show(replace(evidence, runs=runs), spec)


@standard_table("seen", "Mentions seen and unseen in training")
def _memory(evidence: Evidence, spec: TableSpec) -> Table:
    note = (
        "A gold span is seen if the run's training documents have its exact string as a gold "
        "mention. For a prompted model or an imported run, those are the task's."
    )
    known = {run.condition.corpus for run in evidence.runs if run.seen is not None}
    runs = [run for run in evidence.runs if run.condition.corpus in known]
    show = _showing("seen", "recall", "recall_seen", "recall_unseen", note=note)
    return show(replace(evidence, runs=runs), spec)


@standard_table("unseen-labels", "Labels seen and unseen in training")
def _unseen_labels(evidence: Evidence, spec: TableSpec) -> Table:
    tasks = {run.condition.task for run in evidence.runs if run.unseen_labels}
    runs = [run for run in evidence.runs if run.condition.task in tasks]
    note = "A label is seen if the run's training documents have a span of that name."
    show = _showing("unseen_labels", "f1", "f1_seen_labels", "f1_unseen_labels", note=note)
    return show(replace(evidence, runs=runs), spec)


@standard_table("transitions", "Illegal transitions")
def _transitions(evidence: Evidence, spec: TableSpec) -> Table:
    counted = {r.condition for r in evidence.runs if r.row.get("illegal_transitions") is not None}
    runs = [run for run in evidence.runs if run.condition in counted]
    note = "Steps that IOB2 forbids, such as O to I, summed over runs. Such an I opens a span."
    return _showing("runs", "illegal_transitions", note=note)(replace(evidence, runs=runs), spec)


@standard_table("parsing", "Syntax, parsing, truncation and order")
def _parsing(evidence: Evidence, spec: TableSpec) -> Table:
    evidence = evidence.with_stage("parse")
    measures = ["syntax_valid", "shape_valid", "fully_parsed", "partly_parsed", "no_candidate"]
    note = "These are flags, not shares of one whole."
    if pooled(evidence.runs, "queries") > pooled(evidence.runs, "documents"):
        measures.append("queries_fully_parsed")
        note += " A document passes only if all its queries do."
    measures += ["truncated", "in_order", "rejected", "commonest_rejection"]
    # Only a lenient reading parses otherwise than the first grounder does.
    once = {*evidence.once_each()}
    runs = [run for run in evidence.runs if run in once or "+lenient" in run.condition.grounder]
    return _showing(*measures, note=note)(replace(evidence, runs=runs), spec)


@standard_table("cost", "Cost")
def _cost(evidence: Evidence, spec: TableSpec) -> Table:
    measures = ["prompt_tokens", "output_tokens", "training_seconds", "generation_seconds"]
    note = (
        "Summed over runs. An adapter that several rows share counts in each. A tagger's "
        "generation time is that of tagging."
    )
    if any(run.provenance.get("reasoning_tokens") for run in evidence.runs):
        measures.insert(2, "reasoning_tokens")
        note += " Reasoning tokens are among the output tokens."
    return _showing(*measures, note=note, every_grounder=False)(evidence, spec)


standard_table("fates", "What became of the gold")(
    _showing(
        *(f"fate_{fate}" for fate in FATES),
        "inexpressible",
        note="Inexpressible gold is counted apart: even a perfect model would not have it found.",
    )
)
standard_table("routes", "Routes")(
    _showing(
        "candidates",
        *ROUTES,
        "omitted",
        note="A gold span is omitted when no candidate explains it.",
    )
)
standard_table("relaxed", "Relaxed scores")(
    _showing(
        *("f1", "relaxed_f1", "relaxed_precision", "relaxed_recall"),
        note="Relaxed scores pair predictions with gold one to one, exact matches first and "
        "then overlaps with the same label. They only diagnose boundaries.",
    )
)
standard_table("protocols", "F1 by span and by mentions")(
    _showing(
        *("span_f1", "mentions_f1", "mentions_gain"),
        note="By mentions, as UniversalNER and GNER score, each distinct pair of a label and a "
        "normalised mention counts once in a document, wherever it stands.",
    )
)
standard_table("matching", "Strict, exact, partial and type matches")(
    _showing(
        *("f1", "exact_f1", "partial_f1", "type_f1"),
        note="Exact needs the offsets, with any label. Partial also gives half for an overlap. "
        "Type needs the label and an overlap.",
    )
)
