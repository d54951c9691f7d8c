"""A study's stored generations and predictions, scored again. Needs no model."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from ...analysis.conditions import Condition
from ...analysis.runs import Outcome, RunResult
from ...corpora import Document, SpanrefError, read_corpus
from ...corpora.reading import read_predictions
from ...experiments.baselines import KINDS
from ...formats import get_format
from ...scorers import Evaluation
from ...scorers.generations import read_generations
from ...scorers.stages import evaluate_generations, evaluate_gold, evaluate_spans
from ..store.keys import file_digest
from ..store.store import DOCUMENTS, GENERATIONS, PREDICTIONS, Kind, Store

Corpora = dict[tuple[str, str, str], list[Document]]


def stored_corpora(manifest: dict[str, Any], store: Store) -> Corpora:
    """By part, task and split."""
    read = cache(lambda key: read_corpus(_verified(store, "corpora", key, DOCUMENTS)))
    return {
        (name, task, split): read(corpus["key"])
        for name, part in manifest["parts"].items()
        for task, splits in part["corpora"].items()
        for split, corpus in splits.items()
        if corpus["key"]
    }


def _corpus_entry(manifest: dict[str, Any], at: Condition) -> dict[str, Any]:
    return manifest["parts"][at.study]["corpora"][at.task][at.split]


def score_runs(
    manifest: dict[str, Any], store: Store, corpora: Corpora
) -> Iterator[tuple[RunResult, Evaluation | None]]:
    """Each run under each of its grounders. One that is not finished has no evaluation."""

    def reading(at: Condition) -> dict[str, Any]:
        part = manifest["parts"][at.study]
        return {
            "corpus": corpora[at.study, at.task, at.split],
            "fmt": get_format(at.format),
            "labels": tuple(part["labels"][at.task]),
            "grounder": at.grounder,
            "protocol": _corpus_entry(manifest, at)["protocol"],
            "window": part["settings"]["tasks"][at.task]["window"],
        }

    @cache
    def ceiling(at: Condition) -> float:
        return evaluate_gold(**reading(at)).score.recall

    for run in manifest["runs"]:
        conditions = [Condition(**axes) for axes in run["conditions"]]
        part, corpus = (
            manifest["parts"][conditions[0].study],
            _corpus_entry(manifest, conditions[0]),
        )
        known = (run["seed"], run["example_seed"], corpus["protocol"], run["question"])
        engine = run.get("engine", part["engine"])
        served = _served(engine, part["settings"]["generation"])
        if not (run["run"] and store.has("runs", run["run"])):
            yield from ((RunResult(at, *known, provenance=served), None) for at in conditions)
            continue
        provenance = served | _provenance(run, corpus["key"], store)
        leaked = corpus.get("leaked", {}).get((at := conditions[0]).training_size)
        if at.is_tagger:
            documents = corpora[at[:3]]
            spans, _ = read_predictions(
                _verified(store, "runs", run["run"], PREDICTIONS), documents
            )
            found = evaluate_spans(documents, spans, corpus["protocol"])
            best = next(f["ceiling"] for f in part["tagging"] if (f["task"], f["split"]) == at[1:3])
            yield RunResult(at, *known, Outcome.of(found), best, provenance, leaked), found
            continue
        generations = read_generations(_verified(store, "runs", run["run"], GENERATIONS))
        for at in conditions:
            found = evaluate_generations(generations=generations, **reading(at))
            best = ceiling(
                at._replace(system="", prompt="", regime="", constraint="", training_size="")
            )
            yield RunResult(at, *known, Outcome.of(found), best, provenance, leaked), found


def _served(engine: str, settings: dict[str, Any]) -> dict[str, Any]:
    decodes = engine not in ("imported", *KINDS)
    return {
        "engine": engine,
        "concurrency": settings["concurrency"] if decodes else None,
        "draft_tokens": settings.get("draft_tokens", 0) if decodes and engine != "server" else None,
    }


def _verified(store: Store, kind: Kind, key: str, name: str) -> Path:
    path = store.folder(kind, key) / name
    if store.record(kind, key)[f"{path.stem}_sha256"] != file_digest(path):
        raise SpanrefError(f"{path}: changed since it was stored. Delete its folder and run again.")
    return path


def _provenance(run: dict[str, Any], corpus: str, store: Store) -> dict[str, Any]:
    record, adapter = store.record("runs", run["run"]), run["adapter"]
    inputs = record["inputs"]
    # Adapters are large, so a store may have been copied without them.
    training = (
        store.record("adapters", adapter) if adapter and store.has("adapters", adapter) else {}
    )

    def versions(job: dict[str, Any]) -> str | None:
        return ", ".join(map(" ".join, job["versions"].items())) if job else None

    return {
        "limit": inputs.get("limit"),
        "prompt_tokens": record.get("prompt_tokens"),
        "output_tokens": record.get("output_tokens"),
        "training_seconds": training.get("seconds", record.get("training_seconds")),
        "generation_seconds": record["seconds"],
        "illegal_transitions": record.get("illegal_transitions"),
        "adapter_key": adapter,
        "run_key": run["run"],
        "model": record["model"],
        "model_revision": inputs.get("tagger", inputs).get("model_revision"),
        "template_sha256": inputs.get("template"),
        "corpus_sha256": store.record("corpora", corpus)["documents_sha256"],
        "weights_sha256": inputs.get("adapter"),
        "generations_sha256": record.get("generations_sha256") or record["predictions_sha256"],
        "dtype": inputs.get("precision"),
        "hardware": record["hardware"],
        "versions": versions(record),
        "training_hardware": training.get("hardware"),
        "training_versions": versions(training),
        "finished_at": record["finished"],
    }
