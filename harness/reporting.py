"""From stored generations to results.csv, contrasts.csv and report.html. Needs no model."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from ..analysis.conditions import Condition, Contrast
from ..analysis.report import render_report
from ..analysis.results import (
    Results,
    RunResult,
    as_csv,
    contrast_runs,
    contrasts_frame,
    runs_frame,
)
from ..corpora import Document, SpanrefError, read_corpus
from ..formats import get_format
from ..scorers.generations import read_generations
from ..scorers.stages import evaluate_generations, evaluate_gold
from .hashing import file_digest
from .manifest import read_manifest
from .store import DOCUMENTS, GENERATIONS, Kind, Store, write_atomically


def write_report(folder: Path) -> Results:
    manifest, store = read_manifest(folder)
    study = manifest["study"]
    runs = list(_score_runs(manifest, store))
    declared = [
        Contrast(Condition(**item["a"]), Condition(**item["b"]), item["family"])
        for item in manifest["contrasts"]
    ]
    contrasts = contrast_runs(runs, declared, **study["statistics"])
    results = Results(runs_frame(runs), contrasts_frame(contrasts), folder)
    page = render_report(
        results,
        runs,
        name=study["name"],
        description=study["description"],
        statistics=study["statistics"],
        facts=list(dict.fromkeys(_facts(manifest, store))),
    )
    write_atomically(folder / "results.csv", as_csv(results.runs))
    write_atomically(folder / "contrasts.csv", as_csv(results.contrasts))
    write_atomically(folder / "report.html", page)
    return results


def _verified(store: Store, kind: Kind, key: str, name: str) -> Path:
    path = store.folder(kind, key) / name
    if store.record(kind, key)[f"{path.stem}_sha256"] != file_digest(path):
        raise SpanrefError(f"{path}: changed since it was stored. Delete its folder and run again.")
    return path


def _score_runs(manifest: dict[str, Any], store: Store) -> Iterator[RunResult]:
    settings, tasks = manifest["study"]["tasks"], manifest["tasks"]

    @cache
    def documents(task: str, split: str) -> list[Document]:
        return read_corpus(_verified(store, "corpora", tasks[task]["corpora"][split], DOCUMENTS))

    def reading(at: Condition) -> dict[str, Any]:
        return {
            "corpus": documents(at.task, at.split),
            "fmt": get_format(at.format),
            "labels": tuple(tasks[at.task]["labels"]),
            "grounder": at.grounder,
            "protocol": settings[at.task]["protocol"],
            "window": settings[at.task]["window"],
        }

    @cache
    def ceiling(at: Condition) -> float:
        return evaluate_gold(**reading(at)).score.recall

    for run in manifest["runs"]:
        generations = read_generations(_verified(store, "runs", run["run"], GENERATIONS))
        provenance = _provenance(run, store)
        for at in (Condition(**axes) for axes in run["conditions"]):
            yield RunResult(
                at,
                run["seed"],
                run["example_seed"],
                settings[at.task]["protocol"],
                evaluate_generations(generations=generations, **reading(at)),
                ceiling(at._replace(system="", prompt="", regime="")),
                provenance,
            )


def _training_record(run: dict[str, Any], store: Store) -> dict[str, Any] | None:
    """Adapters are large, so a store may have been copied without them."""
    key = run["adapter"]
    return store.record("adapters", key) if key and store.has("adapters", key) else None


def _provenance(run: dict[str, Any], store: Store) -> dict[str, Any]:
    record, training = store.record("runs", run["run"]), _training_record(run, store)
    return {
        "engine": record["inputs"]["engine"],
        "limit": record["inputs"]["limit"],
        "prompt_tokens": record["prompt_tokens"],
        "output_tokens": record["output_tokens"],
        "training_seconds": training["seconds"] if training else None,
        "generation_seconds": record["seconds"],
        "adapter_key": run["adapter"],
        "run_key": run["run"],
    }


def _facts(manifest: dict[str, Any], store: Store) -> Iterator[tuple[str, str]]:
    study = manifest["study"]
    for name, task in manifest["tasks"].items():
        sizes = ", ".join(f"{size} {split}" for split, size in task["documents"].items() if size)
        window = study["tasks"][name]["window"]
        cut = f"windows of {window} characters" if window else "whole documents"
        protocol = study["tasks"][name]["protocol"]
        labels = ", ".join(task["labels"])
        yield f"task {name}", f"{labels}; {sizes} documents; {cut}; {protocol} scoring"
    for run in manifest["runs"]:
        record = store.record("runs", run["run"])
        inputs = record["inputs"]
        yield "model", f"{record['model']} at {inputs['model_revision'][:12]}"
        if training := _training_record(run, store):
            settings = {**training["inputs"]["training"], "seeds": study["seeds"]}
            yield "training", f"{_pairs(settings)}; {training['hardware']}"
        serving = _pairs(
            {key: inputs[key] for key in ("engine", "precision", "base", "concurrency")}
        )
        yield (
            f"generation, {'with' if run['adapter'] else 'no'} adapter",
            (f"greedy, {serving}; {record['hardware']}"),
        )
        yield "versions", _pairs(record["versions"])


def _pairs(values: dict[str, Any]) -> str:
    return ", ".join(f"{key.replace('_', ' ')} {value}" for key, value in values.items())
