"""A methods paragraph, written from what a study recorded."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from ..formats.grammar import UNCONSTRAINED
from .axes import ALL_DOCUMENTS, FINE_TUNED, IMPORTED, PLAIN
from .caveats import caveats
from .conditions import label, varying
from .findings import Findings, grouped
from .runs import RunResult
from .study import (
    BaselineSettings,
    CrfSettings,
    EncoderSettings,
    GenerationSettings,
    Part,
    Settings,
    StatisticsSettings,
    TrainingSettings,
)
from .sweeps.methods import sweep_sentences
from .wording import either, listed

_CONSTRAINED = {
    UNCONSTRAINED: "with no constraint",
    "syntax": "constrained to the format's syntax",
    "source": "constrained to the syntax and the source text",
}
_METHODS = {"qlora": "QLoRA (NF4, double quantisation)", "lora": "LoRA"}
_OPTIMISERS = {
    "adamw": "AdamW",
    "adamw-8bit": "8-bit AdamW",
    "paged-adamw": "paged AdamW",
    "paged-adamw-8bit": "paged 8-bit AdamW",
    "adafactor": "Adafactor",
    "sgd": "SGD",
}
_KEPT = {"last": "the last step", "best": "the epoch with the lowest development loss"}
_EXACT = ("tag-position", "offset", "occurrence", "count-matched", "first", "all", "ordered")


def _recorded(runs: Sequence[RunResult], key: str) -> list[Any]:
    return [*dict.fromkeys(value for run in runs if (value := run.provenance.get(key)))]


def methods_paragraph(part: Part, findings: Findings) -> str:
    """`findings` are those of this part."""
    runs, cells = findings.once_each(), _before_ablation(part)
    sentences = [*_design(part, cells)]
    if part.settings.models:
        sentences += [*_adaptation(cells, runs), *_decoding(part, cells, runs)]
    sentences += [*_baselines(cells), *_votes(findings), *sweep_sentences(findings), _scoring(part)]
    sentences += _tests(findings, findings.statistics)
    if missing := sum(run.is_missing for run in runs):
        sentences.append(f"[{missing} of these {len(runs)} runs are not finished.]")
    return " ".join(sentences)


def _before_ablation(part: Part) -> list[Settings]:
    """The settings of the grid. A cell that lacks a factor would add a value that never ran."""
    own = {factor.name: factor.own for factor in part.factors if factor.kind == "ablate"}
    cells = [c for c in part.cells if all(own.get(n, v) == v for n, v in c.values.items())]
    fullest = [c for c in cells if not any(c.values.keys() < d.values.keys() for d in cells)]
    return [cell.settings for cell in fullest or [part]]


def _design(part: Part, cells: Sequence[Settings]) -> Iterator[str]:
    settings = part.settings
    imported = [run.system for run in settings.imported if run.format]
    models = listed([*(model.path for model in settings.models), *imported])
    formats = (f"{fmt} ({listed(names)} grounding)" for fmt, names in part.grounders.items())
    if settings.models or imported:
        yield f"Using spanref, we evaluated {models} with the output in {listed(formats)}."
    for fmt in part.grounders:
        variants = [cell.format_parameters.get(fmt, {}) for cell in cells]
        if any(variants):
            values = (json.dumps(v, ensure_ascii=False) if v else "its defaults" for v in variants)
            yield f"The parameters of {fmt} were {either(values)}."
    if imported:
        yield f"The outputs of {listed(imported)} were made elsewhere. [Say how.]"
    if tagged := [run.system for run in settings.imported if not run.format]:
        yield f"The predictions of {listed(tagged)} were made elsewhere. [Say how.]"
    for name, task in settings.tasks.items():
        sizes = (f"{f['documents']} {f['split']}" for f in part.splits if f["task"] == name)
        windows = [cell.tasks[name].window for cell in cells]
        shown = either(f"in windows of at most {n} characters" if n else "whole" for n in windows)
        scored = (
            f"the {split} set by the {task.protocol_of(split)} protocol"
            for split in settings.splits
        )
        yield (
            f"The task {name} ({listed(part.labels[name])}) had {listed(sizes)} documents "
            f"(split seed {task.split_seed}), shown {shown}; we scored {listed(scored)}."
        )
    if settings.training_sizes != [ALL_DOCUMENTS]:
        yield f"Training used nested random samples of {listed(settings.training_sizes)} documents."
    if len(settings.prompts) > 1:
        yield f"The prompt had the wordings {listed(settings.prompts)}."


def _training(cells: Sequence[TrainingSettings]) -> str:
    def each(key: str) -> str:
        return either(getattr(cell, key) for cell in cells)

    def method(cell: TrainingSettings) -> str:
        variants = [name for name, on in (("DoRA", cell.dora), ("rsLoRA", cell.rslora)) if on]
        return " with ".join([_METHODS[cell.method], *([listed(variants)] if variants else [])])

    layers = either(listed(cell.target_modules) for cell in cells)
    optimiser = either(_OPTIMISERS.get(cell.optimiser, cell.optimiser) for cell in cells)
    details = [
        f"{either(cell.schedule.partition('_')[0] for cell in cells)} schedule",
        f"{either(100 * cell.warmup for cell in cells)}% warm-up",
    ]
    if any(cell.weight_decay for cell in cells):
        details.append(f"weight decay {each('weight_decay')}")
    if any(cell.max_grad_norm != 1 for cell in cells):
        norms = (
            f"gradients clipped at {n:g}" if (n := c.max_grad_norm) else "no clipping"
            for c in cells
        )
        details.append(either(norms))
    loss = either("prompt and completion" if c.prompt_loss else "completion only" for c in cells)
    return (
        f"{either(map(method, cells))} on {layers.replace('all-linear', 'all linear layers')}, "
        f"with rank {each('rank')}, alpha {each('alpha')} and dropout {each('dropout')}, for "
        f"{each('epochs')} {'epoch' if each('epochs') == '1' else 'epochs'} at an effective batch "
        f"of {each('batch_size')}, with {optimiser} at {each('learning_rate')} "
        f"({', '.join(details)}) and the loss on the {loss}"
    )


def _adaptation(cells: Sequence[Settings], runs: Sequence[RunResult]) -> Iterator[str]:
    settings = cells[0]
    if given := [model.name for model in settings.models if model.adapter]:
        yield f"The adapter of {listed(given)} was trained elsewhere. [Say how.]"
    if plain := [
        r.provenance["model"] for r in runs if r.provenance.get("template_sha256") == PLAIN
    ]:
        yield f"Having no chat template, {listed(plain)} had each message on lines of its own."
    if FINE_TUNED in settings.regimes and len(given) < len(settings.models):
        seeds = "seeds" if len(settings.seeds) > 1 else "seed"
        hardware = _recorded(runs, "training_hardware")
        yield (
            f"Adapters were trained with {_training([cell.training for cell in cells])}, from "
            f"{seeds} {listed(settings.seeds)}{f' ({listed(hardware)})' if hardware else ''}."
        )
        if any(cell.training.keep == "best" for cell in cells):
            kept = (_KEPT[cell.training.keep] for cell in cells)
            yield f"We kept the weights of {either(kept)}."
    if prompted := [regime for regime in settings.regimes if regime != FINE_TUNED]:
        ways = [prompt.examples for cell in cells for prompt in cell.prompts.values()]
        how = "drawn by" if set(ways) == {"random"} else f"chosen by {either(ways)}, from"
        examples = f", with training examples {how} seed {listed(settings.example_seeds)}"
        examples = "" if prompted == ["zero-shot"] else examples
        yield f"The unadapted weights were prompted {listed(prompted)}{examples}."


def _decoding(part: Part, cells: Sequence[Settings], runs: Sequence[RunResult]) -> Iterator[str]:
    generation = [cell.generation for cell in cells]
    derived = "the 99th percentile of development target tokens plus 20%"
    limit = either(f"{n} tokens" if (n := g.max_new_tokens) else derived for g in generation)
    generated = (run for run in runs if "generation" in run.stages)
    local = [run for run in generated if run.provenance.get("engine") not in ("server", IMPORTED)]
    engine = either(_recorded(local, "engine") or [part.engine])
    machine = "; ".join(
        listed(found) for key in ("dtype", "hardware") if (found := _recorded(local, key))
    )
    engines = [
        f"the server at {model.server.url}"
        if model.server
        else f"{engine} on the unquantised base{f' ({machine})' if machine else ''}"
        for model in part.settings.models
    ]
    manners = [*map(_manner, generation)]
    if any(
        removed := [m.server and "temperature" in m.server.remove for m in part.settings.models]
    ):
        manners = [*([] if all(removed) else manners), "at the server's own temperature"]
    yield (
        f"Decoding was {either(manners)}, with {listed(engines)}, at a "
        f"concurrency of {either(g.concurrency for g in generation)} and limited to {limit}."
    )
    if seeds := part.settings.sample_seeds:
        yield (
            f"Each run was sampled under seed {listed(seeds)}. Where there were several adapters "
            "or sets of examples, the samples of each were averaged before any test over runs."
        )
    for model in part.settings.models:
        if model.server and model.server.add:
            yield f"Requests to {model.name} also had {json.dumps(model.server.add)}."
        if model.server and model.server.remove:
            yield (
                f"Requests to {model.name} left out {listed(model.server.remove)}, so the server's "
                "own settings applied there."
            )
    if any(drafts := [g.draft_tokens for g in generation]) and local:
        most = either(drafts)
        yield f"Up to {most} tokens a step were drafted from the prompt and checked by the model."
    if any(stopping := [g.stop_loops for g in generation]):
        where = "" if all(stopping) else "In some cells, "
        yield f"{where}an output was ended once it repeated itself in an exact loop.".capitalize()
    if set(part.settings.constraints) - {UNCONSTRAINED}:
        yield f"It ran {listed(_CONSTRAINED[name] for name in part.settings.constraints)}."


def _manner(generation: GenerationSettings) -> str:
    if not generation.temperature:
        return "greedy"
    return f"by sampling at temperature {generation.temperature:g} and top-p {generation.top_p:g}"


def _baselines(cells: Sequence[Settings]) -> Iterator[str]:
    if described := [_baseline(tagger, cell.seeds) for cell in cells for tagger in cell.baselines]:
        yield (
            f"With spanref, we trained {listed(described)} on the IOB2 tags of the training "
            "documents, uncut by any window."
        )


def _baseline(baseline: BaselineSettings, seeds: list[int]) -> str:
    """A report runs no plug-in, so a kind with no sentence here is given by its settings."""
    if baseline.kind == "gazetteer":
        return "a longest-match gazetteer"
    if isinstance(baseline, CrfSettings):
        features = listed(name for name in baseline.features if name not in baseline.without)
        return f"a linear-chain CRF ({features} features; c1 {baseline.c1:g}, c2 {baseline.c2:g})"
    if isinstance(baseline, EncoderSettings):
        return (
            f"{baseline.model} as a token classifier (first subwords, Viterbi decoding; "
            f"{baseline.epochs:g} epochs at {baseline.learning_rate:g}, batch "
            f"{baseline.batch_size}, seed {listed(seeds)})"
        )
    keys = baseline.model_dump(exclude={"name", "kind"})
    chosen = ", ".join(f"{key} {value}" for key, value in keys.items())
    return f"the tagger {baseline.kind}{f' ({chosen})' if chosen else ''}"


def _votes(findings: Findings) -> Iterator[str]:
    for name, vote in {vote.at.system: vote for vote in findings.votes}.items():
        places = [voter.at for voter in vote.voters]
        shown = ["system", *varying(places)]
        yield (
            f"The system {name} kept each span on which at least {vote.at_least} of "
            f"{len(places)} runs agreed: those of {listed(label(at, shown) for at in places)}."
        )


def _scoring(part: Part) -> str:
    names = [name for grounders in part.grounders.values() for name in grounders]
    repairing = [name for name in names if "+" in name or name not in _EXACT]
    averaging = (
        "Scores are micro-averaged over spans with exact start, end and label, and then averaged "
        "over runs"
    )
    if not names:
        return f"{averaging}."
    return (
        f"Outputs were parsed and grounded with no repair or retry"
        f"{f', except under {listed(repairing)}' if repairing else ''}. {averaging}; a candidate "
        "that could not be grounded is no false positive."
    )


def _tests(findings: Findings, statistics: StatisticsSettings) -> Iterator[str]:
    if not findings.contrasts:
        return
    yield (
        f"Differences have 95% percentile intervals from {statistics.resamples:,} paired "
        f"resamples of documents, judged against a margin of ±{statistics.margin}."
    )
    families = grouped((c.contrast.family, c) for c in findings.contrasts if c.contrast.family)
    if families:
        sizes = listed(f"“{name}” ({len(tests)})" for name, tests in families.items())
        yield (
            f"Two-sided tests used {statistics.randomisations:,} paired randomisations, "
            f"adjusted by Holm's method within each family of tests: {sizes}."
        )
    if any(result.several_runs for result in findings.contrasts):
        yield (
            "That method leaves out the variation between seeds, so the overall intervals and "
            "verdicts add the variance between runs (paired where both sides had the same seeds) "
            "to the bootstrap variance between documents. They use a t distribution whose degrees "
            "of freedom are the harmonic mean of those of the two variances, weighted by their "
            "sizes, and are never narrower than the intervals on documents."
        )
        if families:
            yield (
                "An overall p-value is the larger of that t test's and of a paired randomisation "
                "test's on each side's mean counts, adjusted within the same families."
            )
    yield from caveats(findings.contrasts)
