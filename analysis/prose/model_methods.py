"""The sentences of the methods paragraph on how language models were trained and run."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from ...experiments.design.axes import FINE_TUNED, IMPORTED, PLAIN
from ...experiments.settings.generation import Decoding
from ...experiments.settings.schema import Study
from ...experiments.settings.training import Training
from ...formats.grammar import UNCONSTRAINED
from ..data.description import Part
from ..data.runs import RunResult
from ..wording import either, listed

_CONSTRAINED = {
    UNCONSTRAINED: "with no constraint",
    "syntax": "constrained to the format's syntax",
    "source": "constrained to the syntax and the source text",
    "forward": "constrained so that each item has a place of its own in the source text",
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


def _training(cells: Sequence[Training]) -> str:
    def each(key: str) -> str:
        return either(getattr(cell, key) for cell in cells)

    def method(cell: Training) -> str:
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


def adaptation_sentences(cells: Sequence[Study], runs: Sequence[RunResult]) -> Iterator[str]:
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


def decoding_sentences(
    part: Part, cells: Sequence[Study], runs: Sequence[RunResult]
) -> Iterator[str]:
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
        "a server"
        if model.server
        else f"{engine} on the unquantised base{f' ({machine})' if machine else ''}"
        for model in part.settings.models
    ]
    manners = [*map(_manner, generation)]
    removed = [m.server and "temperature" in m.server.remove for m in part.settings.models]
    if any(removed):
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


def _manner(generation: Decoding) -> str:
    if not generation.temperature:
        return "greedy"
    return f"by sampling at temperature {generation.temperature:g} and top-p {generation.top_p:g}"


def _recorded(runs: Sequence[RunResult], key: str) -> list[Any]:
    return [*dict.fromkeys(value for run in runs if (value := run.provenance.get(key)))]
