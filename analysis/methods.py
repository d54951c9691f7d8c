"""A methods paragraph and provenance tables, written from what a run recorded."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..formats.grammar import UNCONSTRAINED
from .conditions import ALL_DOCUMENTS, AXES, label
from .findings import Findings, grouped
from .runs import RunResult
from .table import Cell, Table, names

_CONSTRAINED = {
    UNCONSTRAINED: "with no constraint",
    "syntax": "constrained to the format's syntax",
    "source": "constrained to the syntax and the source text",
}
_EXACT = ("tag-position", "offset", "occurrence", "count-matched", "first", "all", "ordered")


def _listed(values: Iterable[object]) -> str:
    *first, last = [*dict.fromkeys(map(str, values))] or ["none"]
    return f"{', '.join(first)} and {last}" if first else last


def _recorded(runs: Sequence[RunResult], key: str) -> list[Any]:
    return [*dict.fromkeys(value for run in runs if (value := run.provenance.get(key)))]


def methods_paragraph(part: dict[str, Any], findings: Findings, statistics: dict[str, Any]) -> str:
    """`findings` are those of this part."""
    runs = findings.once_each()
    sentences = [*_design(part)]
    if part["settings"]["models"]:
        sentences += [*_adaptation(part["settings"], runs), *_decoding(part, runs)]
    sentences += [*_baselines(part["settings"]), _scoring(part), *_tests(findings, statistics)]
    if missing := sum(not run.finished for run in runs):
        sentences.append(f"[{missing} of these {len(runs)} runs are not finished.]")
    return " ".join(sentences)


def _design(part: dict[str, Any]) -> Iterator[str]:
    settings = part["settings"]
    imported = [own["system"] for own in settings.get("imported", ())]
    models = _listed([*(model["path"] for model in settings["models"]), *imported])
    formats = (f"{fmt} ({_listed(own)} grounding)" for fmt, own in part["grounders"].items())
    if settings["models"] or imported:
        yield f"Using spanref, we evaluated {models} with the output in {_listed(formats)}."
    if imported:
        yield f"The outputs of {_listed(imported)} were made elsewhere. [Say how.]"
    for name, task in settings["tasks"].items():
        sizes = (f"{f['documents']} {f['split']}" for f in part["splits"] if f["task"] == name)
        shown = f"in windows of at most {task['window']} characters" if task["window"] else "whole"
        scored = (
            f"the {split} set by the {task['external'].get(split, task)['protocol']} protocol"
            for split in settings["splits"]
        )
        yield (
            f"The task {name} ({_listed(part['labels'][name])}) had {_listed(sizes)} documents "
            f"(split seed {task['split_seed']}), shown {shown}; we scored {_listed(scored)}."
        )
    if (sizes := settings.get("training_sizes", [ALL_DOCUMENTS])) != [ALL_DOCUMENTS]:
        yield f"Training used nested random samples of {_listed(sizes)} documents."
    if len(settings["prompts"]) > 1:
        yield f"The prompt had the wordings {_listed(settings['prompts'])}."


def _adaptation(settings: dict[str, Any], runs: Sequence[RunResult]) -> Iterator[str]:
    if "fine-tuned" in settings["regimes"]:
        own = settings["training"]
        method = "QLoRA (NF4, double quantisation)" if own["method"] == "qlora" else "LoRA"
        hardware = _recorded(runs, "training_hardware")
        yield (
            f"Adapters were trained with {method} on all linear layers, with rank {own['rank']}, "
            f"alpha {own['alpha']} and dropout {own['dropout']:g}, for {own['epochs']:g} "
            f"epoch{'s' * (own['epochs'] != 1)} at an effective batch of {own['batch_size']}, with "
            f"AdamW at {own['learning_rate']:g} ({own['schedule'].partition('_')[0]} schedule, "
            f"{100 * own['warmup']:g}% warm-up) and the loss on the completion only, from "
            f"seed{'s' * (len(settings['seeds']) > 1)} {_listed(settings['seeds'])}"
            f"{f' ({_listed(hardware)})' if hardware else ''}."
        )
    if prompted := [regime for regime in settings["regimes"] if regime != "fine-tuned"]:
        examples = f", with training examples drawn by seed {_listed(settings['example_seeds'])}"
        examples = "" if prompted == ["zero-shot"] else examples
        yield f"The unadapted weights were prompted {_listed(prompted)}{examples}."


def _decoding(part: dict[str, Any], runs: Sequence[RunResult]) -> Iterator[str]:
    own = part["settings"]["generation"]
    limit = "the 99th percentile of development target tokens plus 20%"
    if own["max_new_tokens"]:
        limit = f"{own['max_new_tokens']} tokens"
    local = [run for run in runs if run.provenance.get("engine") == part["engine"]]
    machine = "; ".join(
        _listed(found) for key in ("dtype", "hardware") if (found := _recorded(local, key))
    )
    engines = [
        f"the server at {model['server']['url']}"
        if model.get("server")
        else f"{part['engine']} on the unquantised base{f' ({machine})' if machine else ''}"
        for model in part["settings"]["models"]
    ]
    yield (
        f"Decoding was greedy, with {_listed(engines)}, at a concurrency of {own['concurrency']} "
        f"and limited to {limit}."
    )
    if (drafts := own.get("draft_tokens")) and local:
        yield f"Up to {drafts} tokens a step were drafted from the prompt and checked by the model."
    if {*(constraints := part["settings"].get("constraints", ()))} - {UNCONSTRAINED}:
        yield f"It ran {_listed(_CONSTRAINED[name] for name in constraints)}."


def _baselines(settings: dict[str, Any]) -> Iterator[str]:
    def described(own: dict[str, Any]) -> str:
        if own["kind"] == "gazetteer":
            return "a longest-match gazetteer"
        if own["kind"] == "crf":
            features = _listed(name for name in own["features"] if name not in own["without"])
            return f"a linear-chain CRF ({features} features; c1 {own['c1']:g}, c2 {own['c2']:g})"
        return (
            f"{own['model']} as a token classifier (first subwords, Viterbi decoding; "
            f"{own['epochs']:g} epochs at {own['learning_rate']:g}, batch {own['batch_size']}, "
            f"seed {_listed(settings['seeds'])})"
        )

    if baselines := settings.get("baselines"):
        yield (
            f"With spanref, we trained {_listed(map(described, baselines))} on the IOB2 tags of "
            "the training documents, uncut by any window."
        )


def _scoring(part: dict[str, Any]) -> str:
    names = [name for own in part["grounders"].values() for name in own]
    repairing = [name for name in names if "+" in name or name not in _EXACT]
    averaging = (
        "Scores are micro-averaged over spans with exact start, end and label, and then averaged "
        "over runs"
    )
    if not names:
        return f"{averaging}."
    return (
        f"Outputs were parsed and grounded with no repair or retry"
        f"{f', except under {_listed(repairing)}' if repairing else ''}. {averaging}; a candidate "
        "that could not be grounded is no false positive."
    )


def _tests(findings: Findings, statistics: dict[str, Any]) -> Iterator[str]:
    if not findings.contrasts:
        return
    yield (
        f"Differences have 95% percentile intervals from {statistics['resamples']:,} paired "
        f"resamples of documents, judged against a margin of ±{statistics['margin']}."
    )
    tests = (c for c in findings.contrasts if c.p_value is not None or c.comparison is None)
    families = grouped((c.contrast.family, c) for c in tests if c.contrast.family)
    if families:
        sizes = _listed(f"“{name}” ({len(own)})" for name, own in families.items())
        yield (
            f"Two-sided tests used {statistics['randomisations']:,} paired randomisations, "
            f"adjusted by Holm's method within each family of tests: {sizes}."
        )


def provenance_table(findings: Findings, statistics: dict[str, Any]) -> Table:
    rows = {}
    for run in (run for run in findings.once_each() if run.finished):
        at, own = run.condition, run.provenance
        served = ", ".join(filter(None, [own["engine"], own["dtype"]]))
        facts = [
            ("model", own["model"], f"revision {own['model_revision'] or 'unknown'}"),
            ("chat template", own["model"], f"SHA-256 {own['template_sha256'] or 'unknown'}"),
            ("scored documents", f"{at.task} {at.split}", f"SHA-256 {own['corpus_sha256']}"),
            ("generation", own["hardware"], f"{served}; {own['versions']}"),
        ]
        if at.is_tagger:
            facts = [*facts[: bool(own["model_revision"])], facts[2], ("tagging", *facts[3][1:])]
        if own["training_hardware"]:
            facts.append(("training", own["training_hardware"], own["training_versions"]))
        rows |= dict.fromkeys(facts)
    for kind, title in (("seed", "training"), ("example_seed", "examples")):
        if seeds := sorted({getattr(run, kind) for run in findings.runs} - {None}):
            rows["seeds", title, _listed(seeds)] = None
    rows["seeds", "resampling", str(statistics["seed"])] = None
    ordered = sorted(rows, key=lambda row: row[0])
    return Table("Provenance", ["what", "of", "record"], [*map(names, ordered)], 3)


def stored_runs_table(findings: Findings) -> Table:
    def short(digest: str | None) -> Cell:
        return Cell(digest[:12] if digest else "—", {"": digest})

    sized = any(run.condition.training_size != ALL_DOCUMENTS for run in findings.runs)
    shown = [axis for axis in AXES if sized or axis != "training_size"]
    keys = ("run_key", "adapter_key", "weights_sha256", "generations_sha256")
    rows = [
        names([label(run.condition._asdict(), shown, " · "), *run.seeds])
        + names([run.provenance.get("finished_at") or "missing"])
        + [short(run.provenance.get(key)) for key in keys]
        for run in findings.once_each()
    ]
    header = ["run", "seed", "example seed", "finished", "run key", "adapter key"]
    return Table("Stored runs", [*header, "weights SHA-256", "generations SHA-256"], rows, 8)
