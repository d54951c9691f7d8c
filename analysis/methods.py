"""A methods paragraph, written from what a study recorded."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..formats.grammar import UNCONSTRAINED
from .axes import ALL_DOCUMENTS, FINE_TUNED
from .caveats import caveats
from .findings import Findings, grouped
from .runs import RunResult
from .study import (
    BaselineSettings,
    CrfSettings,
    EncoderSettings,
    Part,
    Settings,
    StatisticsSettings,
)

_CONSTRAINED = {
    UNCONSTRAINED: "with no constraint",
    "syntax": "constrained to the format's syntax",
    "source": "constrained to the syntax and the source text",
}
_EXACT = ("tag-position", "offset", "occurrence", "count-matched", "first", "all", "ordered")


def listed(values: Iterable[object]) -> str:
    *first, last = [*dict.fromkeys(map(str, values))] or ["none"]
    return f"{', '.join(first)} and {last}" if first else last


def _recorded(runs: Sequence[RunResult], key: str) -> list[Any]:
    return [*dict.fromkeys(value for run in runs if (value := run.provenance.get(key)))]


def methods_paragraph(part: Part, findings: Findings, statistics: StatisticsSettings) -> str:
    """`findings` are those of this part."""
    runs = findings.once_each()
    sentences = [*_design(part)]
    if part.settings.models:
        sentences += [*_adaptation(part.settings, runs), *_decoding(part, runs)]
    sentences += [*_baselines(part.settings), _scoring(part), *_tests(findings, statistics)]
    if missing := sum(not run.finished for run in runs):
        sentences.append(f"[{missing} of these {len(runs)} runs are not finished.]")
    return " ".join(sentences)


def _design(part: Part) -> Iterator[str]:
    settings = part.settings
    imported = [run.system for run in settings.imported]
    models = listed([*(model.path for model in settings.models), *imported])
    formats = (f"{fmt} ({listed(names)} grounding)" for fmt, names in part.grounders.items())
    if settings.models or imported:
        yield f"Using spanref, we evaluated {models} with the output in {listed(formats)}."
    if imported:
        yield f"The outputs of {listed(imported)} were made elsewhere. [Say how.]"
    for name, task in settings.tasks.items():
        sizes = (f"{f['documents']} {f['split']}" for f in part.splits if f["task"] == name)
        shown = f"in windows of at most {task.window} characters" if task.window else "whole"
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


def _adaptation(settings: Settings, runs: Sequence[RunResult]) -> Iterator[str]:
    if FINE_TUNED in settings.regimes:
        training = settings.training
        method = "QLoRA (NF4, double quantisation)" if training.method == "qlora" else "LoRA"
        epochs = "1 epoch" if training.epochs == 1 else f"{training.epochs:g} epochs"
        seeds = "seeds" if len(settings.seeds) > 1 else "seed"
        hardware = _recorded(runs, "training_hardware")
        yield (
            f"Adapters were trained with {method} on all linear layers, with rank {training.rank}, "
            f"alpha {training.alpha} and dropout {training.dropout:g}, for {epochs} at an "
            f"effective batch of {training.batch_size}, with AdamW at {training.learning_rate:g} "
            f"({training.schedule.partition('_')[0]} schedule, {100 * training.warmup:g}% "
            f"warm-up) and the loss on the completion only, from {seeds} {listed(settings.seeds)}"
            f"{f' ({listed(hardware)})' if hardware else ''}."
        )
    if prompted := [regime for regime in settings.regimes if regime != FINE_TUNED]:
        ways = [prompt.examples for prompt in settings.prompts.values()]
        how = "drawn by" if set(ways) == {"random"} else f"chosen by {listed(ways)}, from"
        examples = f", with training examples {how} seed {listed(settings.example_seeds)}"
        examples = "" if prompted == ["zero-shot"] else examples
        yield f"The unadapted weights were prompted {listed(prompted)}{examples}."


def _decoding(part: Part, runs: Sequence[RunResult]) -> Iterator[str]:
    generation = part.settings.generation
    limit = "the 99th percentile of development target tokens plus 20%"
    if generation.max_new_tokens:
        limit = f"{generation.max_new_tokens} tokens"
    local = [run for run in runs if run.provenance.get("engine") == part.engine]
    machine = "; ".join(
        listed(found) for key in ("dtype", "hardware") if (found := _recorded(local, key))
    )
    engines = [
        f"the server at {model.server.url}"
        if model.server
        else f"{part.engine} on the unquantised base{f' ({machine})' if machine else ''}"
        for model in part.settings.models
    ]
    yield (
        f"Decoding was greedy, with {listed(engines)}, at a concurrency of "
        f"{generation.concurrency} and limited to {limit}."
    )
    if (drafts := generation.draft_tokens) and local:
        yield f"Up to {drafts} tokens a step were drafted from the prompt and checked by the model."
    if set(part.settings.constraints) - {UNCONSTRAINED}:
        yield f"It ran {listed(_CONSTRAINED[name] for name in part.settings.constraints)}."


def _baselines(settings: Settings) -> Iterator[str]:
    if described := [_baseline(baseline, settings.seeds) for baseline in settings.baselines]:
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
