"""Tables of what each stored run was made from, and where."""

from ...experiments.design.axes import DEFAULTS, PLAIN, SEEDS, axes_in
from ...experiments.design.conditions import axes_among, label
from ...experiments.settings.analyses import Statistics
from ..data.evidence import Evidence
from ..data.runs import why_unfinished
from ..wording import listed
from .table import Cell, Table, names


def provenance_table(evidence: Evidence, statistics: Statistics) -> Table:
    rows = {}
    for run in (run for run in evidence.stored() if run.finished):
        at, record = run.condition, run.provenance
        model, revision = record["model"], record["model_revision"]
        generated, facts = "generation" in run.stages, []
        if generated or revision:
            facts.append(("model", model, f"revision {revision or 'unknown'}"))
        if generated:
            template = record["template_sha256"] or "unknown"
            described = "none: plain text" if template == PLAIN else f"SHA-256 {template}"
            facts.append(("chat template", model, described))
        served = ", ".join(filter(None, [record["engine"], record["dtype"]]))
        facts += [
            ("scored documents", f"{at.task} {at.split}", f"SHA-256 {record['corpus_sha256']}"),
            (run.stages[0], record["hardware"], f"{served}; {record['versions']}"),
        ]
        if record["training_hardware"]:
            facts.append(("training", record["training_hardware"], record["training_versions"]))
        rows |= dict.fromkeys(facts)
    for run in (run for run in evidence.runs if run.finished):
        for scorer in run.row.get("scored_by", "").split("; "):
            rows["scoring", *scorer.rpartition(" ")[::2]] = None
    for kind, title in zip(SEEDS, ("training", "examples", "sampling"), strict=True):
        if seeds := sorted({getattr(run, kind) for run in evidence.runs} - {None}):
            rows["seeds", title, listed(seeds)] = None
    rows["seeds", "resampling", str(statistics.seed)] = None
    ordered = sorted(rows, key=lambda row: row[0])
    return Table("Provenance", ["what", "of", "record"], [*map(names, ordered)], 3)


def stored_runs_table(evidence: Evidence) -> Table:
    def short(digest: str | None) -> Cell:
        return Cell(digest[:12] if digest else "—", {"": digest})

    places = [run.condition for run in evidence.runs]
    usual = [a for a in axes_in("training") if all(at[a] == DEFAULTS[a] for at in places)]
    shown = axes_among(places, usual)
    keys = ("run_key", "adapter_key", "weights_sha256", "generations_sha256")
    sampled = any(run.sample_seed is not None for run in evidence.runs)
    seeds = [kind for kind in SEEDS if sampled or kind != "sample_seed"]
    rows = [
        names([label(run.condition.replace(**run.chosen), shown, " · ")])
        + names(getattr(run, kind) for kind in seeds)
        + names([run.provenance.get("finished_at") or why_unfinished([run])])
        + [short(run.provenance.get(key)) for key in keys]
        for run in evidence.stored()
    ]
    header = ["run", *(kind.replace("_", " ") for kind in seeds), "finished", "run key"]
    header += ["adapter key", "weights SHA-256", "generations SHA-256"]
    return Table("Stored runs", header, rows, 1 + len(seeds))
