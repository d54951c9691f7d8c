"""A methods paragraph, written from what a study recorded."""

import json
from collections.abc import Iterator, Sequence

from ...corpora.builtin.named import WITH_DEVELOPMENT_SET
from ...experiments.design.axes import ALL_DOCUMENTS, OWN
from ...experiments.design.conditions import label, varying
from ...experiments.design.grouping import grouped
from ...experiments.design.sources import OTHERS, Source
from ...experiments.settings.analyses import Statistics
from ...experiments.settings.baselines import Baseline
from ...experiments.settings.schema import Study
from ...experiments.settings.tasks import Task
from ...scorers.counts import MENTIONS
from ..data.description import Part
from ..data.evidence import Evidence
from ..tables.caveats import caveats
from ..tables.standard.differences import POOLING
from ..wording import either, listed
from .model_methods import adaptation_sentences, decoding_sentences
from .sweep_methods import sweep_sentences

_EXACT = ("tag-position", "offset", "occurrence", "count-matched", "first", "all", "ordered")


def methods_paragraph(part: Part, evidence: Evidence) -> str:
    """`evidence` are those of this part."""
    runs, cells = evidence.once_each(), _before_ablation(part)
    sentences = [*_design(part, cells)]
    if part.settings.models:
        sentences += [*adaptation_sentences(cells, runs), *decoding_sentences(part, cells, runs)]
    sentences += [*_baselines(cells), *_votes(evidence), *sweep_sentences(evidence)]
    sentences += _thresholds(cells)
    sentences += _scoring(part, {run.protocol for run in runs})
    scorers = {
        name for run in evidence.runs for name in run.row.get("scored_by", "").split("; ")[1:]
    }
    if scorers:
        sentences.append(f"Our own code, by its SHA-256, was the {listed(sorted(scorers))}.")
    sentences += [f"[{text}]" for text in evidence.rescored]
    sentences += _tests(evidence, evidence.statistics)
    if missing := sum(run.is_missing for run in runs):
        sentences.append(f"[{missing} of these {len(runs)} runs are not finished.]")
    return " ".join(sentences)


def _before_ablation(part: Part) -> list[Study]:
    """The settings of the grid. A cell that lacks a factor would add a value that never ran."""
    own = {factor.name: factor.own for factor in part.factors if factor.kind == "ablate"}
    cells = [c for c in part.cells if all(own.get(n, v) == v for n, v in c.values.items())]
    fullest = [c for c in cells if not any(c.values.keys() < d.values.keys() for d in cells)]
    return [cell.settings for cell in fullest or [part]]


def _design(part: Part, cells: Sequence[Study]) -> Iterator[str]:
    settings = part.settings
    imported = [run.system for run in settings.imported if run.has_generations]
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
    if tagged := [run.system for run in settings.imported if not run.has_generations]:
        yield f"The predictions of {listed(tagged)} were made elsewhere. [Say how.]"
    samples = settings.training_sizes != [ALL_DOCUMENTS]
    for name, task in settings.tasks.items():
        sizes = (f"{f['documents']} {f['split']}" for f in part.splits if f["task"] == name)
        windows = [cell.tasks[name].window for cell in cells]
        shown = either(f"in windows of at most {n} characters" if n else "whole" for n in windows)
        scored = (
            f"the {split} set by the {task.protocol_of(split)} protocol"
            for split in settings.splits
        )
        use = f"we scored {listed(scored)}" if name in settings.tested else "we only trained on it"
        drawn = samples or any(_draws_documents(cell.tasks[name]) for cell in cells)
        seed = f" (split seed {task.split_seed})" if drawn else ""
        yield (
            f"The task {name} ({listed(part.labels[name])}) had {listed(sizes)} documents{seed}, "
            f"shown {shown}; {use}."
        )
    yield from _training_sets(settings)
    if samples:
        yield f"Training used nested random samples of {listed(settings.training_sizes)} documents."
    if len(settings.prompts) > 1:
        yield f"The prompt had the wordings {listed(settings.prompts)}."


def _training_sets(settings: Study) -> Iterator[str]:
    def share(source: Source) -> str:
        cap = f"at most {source.cap} documents" if source.cap else ""
        weight = f"each shown {source.weight:g} times an epoch" if source.weight != 1 else ""
        details = ", ".join(filter(None, [cap, weight]))
        return f"{source.task} ({details})" if details else source.task

    if settings.trained_on == [OWN]:
        return
    for name in settings.trained_on:
        sources = listed(map(share, settings.sources(settings.tested[0], name)))
        which = {OWN: "the task that was tested", OTHERS: "every task but the one tested"}
        yield f"Under “{name}”, training was on {which.get(name, sources)}."
    if settings.models:
        yield "Each example asked for the labels of its own task."


def _draws_documents(task: Task) -> bool:
    """To name a seed beside official splits would tell a reader that they are our own."""
    a_tenth = task.development is None and task.corpus not in WITH_DEVELOPMENT_SET
    counts = [n for n in (task.development, task.confirmation) if isinstance(n, int)]
    return a_tenth or any(counts) or bool(task.max_documents)


def _baselines(cells: Sequence[Study]) -> Iterator[str]:
    described = grouped((b.learns, _baseline(b, c.seeds)) for c in cells for b in c.baselines)
    if trained := described.get(True):
        yield (
            f"With spanref, we trained {listed(trained)} on the IOB2 tags of the training "
            "documents, uncut by any window."
        )
    if untrained := described.get(False):
        yield f"With spanref, we ran {listed(untrained)} with no training on these tasks."


def _baseline(baseline: Baseline, seeds: list[int]) -> str:
    """A plug-in's tagger, even one with a built-in's name, is described by its settings."""
    keys = baseline.model_dump(exclude={"name", "kind"})
    if baseline.kind == "gazetteer" and not keys:
        return "a longest-match gazetteer"
    if baseline.kind == "crf" and keys.keys() >= {"features", "without", "c1", "c2"}:
        features = listed(name for name in keys["features"] if name not in keys["without"])
        return f"a linear-chain CRF ({features} features; c1 {keys['c1']:g}, c2 {keys['c2']:g})"
    if baseline.kind == "encoder" and keys.keys() >= {"model", "epochs", "learning_rate"}:
        return (
            f"{keys['model']} as a token classifier (first subwords, Viterbi decoding; "
            f"{keys['epochs']:g} epochs at {keys['learning_rate']:g}, batch "
            f"{keys.get('batch_size')}, seed {listed(seeds)})"
        )
    chosen = ", ".join(f"{key} {value}" for key, value in keys.items())
    return f"the tagger {baseline.kind}{f' ({chosen})' if chosen else ''}"


def _votes(evidence: Evidence) -> Iterator[str]:
    for name, vote in {vote.at.system: vote for vote in evidence.votes}.items():
        places = [voter.at for voter in vote.voters]
        shown = ["system", *varying(places)]
        yield (
            f"The system {name} kept each span on which at least {vote.at_least} of "
            f"{len(places)} runs agreed: those of {listed(label(at, shown) for at in places)}."
        )


def _thresholds(cells: Sequence[Study]) -> Iterator[str]:
    if cells[0].confidence and cells[0].models:
        yield (
            "A generated span's confidence was the product of the probabilities of its item's "
            "tokens or, in a copy, of its markers'."
        )
    if cells[0].confidence and any(baseline.learns for baseline in cells[0].baselines):
        yield "A tagged span's confidence was the lowest marginal probability among its tags."
    if thresholds := [cell.min_confidence for cell in cells if cell.min_confidence is not None]:
        yield f"Spans with a confidence under {either(thresholds)} were left out."


def _scoring(part: Part, protocols: set[str]) -> Iterator[str]:
    names = [name for grounders in part.grounders.values() for name in grounders]
    if names:
        repairing = [name for name in names if "+" in name or name not in _EXACT]
        exception = f", except under {listed(repairing)}" if repairing else ""
        yield f"Outputs were parsed and grounded with no repair or retry{exception}."
    if protocols - {MENTIONS}:
        free = "; a candidate that could not be grounded is no false positive" if names else ""
        yield (
            "Scores are micro-averaged over spans with exact start, end and label, and then "
            f"averaged over runs{free}."
        )
    if MENTIONS in protocols:
        yield (
            "By the mentions protocol, scores are micro-averaged over each document's distinct "
            "pairs of label and mention, in lower case and without ASCII punctuation or articles; "
            "a mention that the text lacks is a false positive."
        )


def _tests(evidence: Evidence, statistics: Statistics) -> Iterator[str]:
    if not evidence.contrasts:
        return
    yield (
        f"Differences have 95% percentile intervals from {statistics.resamples:,} paired "
        "resamples of documents."
    )
    if any(result.contrast.tasks for result in evidence.contrasts):
        yield POOLING
    families = grouped((c.contrast.family, c) for c in evidence.contrasts if c.contrast.family)
    if families:
        sizes = listed(f"“{name}” ({len(tests)})" for name, tests in families.items())
        yield (
            f"Two-sided tests used {statistics.randomisations:,} paired randomisations, "
            f"adjusted by Holm's method within each family of tests: {sizes}."
        )
    if any(result.several_runs for result in evidence.contrasts):
        yield (
            "That method leaves out the variation between seeds, so the intervals that we report "
            "add the variance between runs (paired where both sides had the same seeds) "
            "to the bootstrap variance between documents. They use a t distribution whose degrees "
            "of freedom are the harmonic mean of those of the two variances, weighted by their "
            "sizes, and are never narrower than the intervals on documents."
        )
        if families:
            yield (
                "A p-value is the larger of that t test's and of a paired randomisation "
                "test's on each side's mean counts, adjusted within the same families."
            )
    if families:
        yield (
            "We call a side better if the adjusted p-value is 0.05 or less, and otherwise call the "
            f"two equivalent if the interval is inside ±{statistics.margin}."
        )
    yield from caveats(evidence.contrasts)
