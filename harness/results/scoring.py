"""A study's stored generations and predictions, scored again. Needs no model."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from ...analysis.conditions import Condition
from ...analysis.runs import Outcome, RunResult
from ...corpora import Document, SpanrefError
from ...corpora.reading import read_predictions
from ...formats import get_format
from ...formats.pipeline import pipeline_for
from ...scorers import Evaluation
from ...scorers.generations import read_generations
from ...scorers.stages import evaluate_generations, evaluate_gold, evaluate_spans
from ..store.manifest import Manifest, RunEntry
from ..store.records import PREDICTIONS
from ..store.store import OUR_LAYOUT, Store

Corpora = dict[tuple[str, str, str], list[Document]]


def check_formats(manifest: Manifest) -> None:
    """A folder may come from anyone, so the plug-ins that it names are never run unasked."""
    try:
        for part in manifest.parts.values():
            for fmt, grounders in part.grounders.items():
                for grounder in grounders:
                    pipeline_for(get_format(fmt), grounder)
    except SpanrefError as error:
        raise SpanrefError(
            f"{error}. If a plug-in defines it, name its file with --plugin."
        ) from None


class StoredStudy:
    """`corpora` are by part, task and split."""

    def __init__(self, manifest: Manifest, store: Store) -> None:
        check_formats(manifest)
        self.manifest, self.store = manifest, store
        self._ceilings: dict[object, float] = {}
        read = cache(store.corpus)
        self.corpora: Corpora = {
            (name, task, split): read(corpus.key)
            for name, part in manifest.parts.items()
            for task, splits in part.corpora.items()
            for split, corpus in splits.items()
            if corpus.key
        }

    def scored(self, entry: RunEntry) -> Iterator[tuple[RunResult, Evaluation | None]]:
        """A run under each of its grounders. One that is not finished has no evaluation."""
        corpus = self.manifest.corpus_of(entry.at)
        known = entry.seed, entry.example_seed, corpus.protocol, entry.question
        served = {key: getattr(entry, key) for key in ("engine", "concurrency", "draft_tokens")}
        if not (entry.run and corpus.key):
            yield from ((RunResult(at, *known, provenance=served), None) for at in entry.conditions)
            return
        provenance = served | self._provenance(entry.run, entry.adapter, corpus.key)
        leaked = corpus.leaked.get(entry.at.training_size)
        for at, found, ceiling in self._evaluations(entry.run, entry.conditions):
            yield RunResult(at, *known, Outcome.of(found), ceiling, provenance, leaked), found

    def _evaluations(
        self, key: str, conditions: list[Condition]
    ) -> Iterator[tuple[Condition, Evaluation, float | None]]:
        path, first = self.store.run_output(key), conditions[0]
        part, documents = self.manifest.parts[first.study], self.corpora[first.corpus]
        protocol = self.manifest.corpus_of(first).protocol
        if path.name == PREDICTIONS:
            ceilings = {(fact["task"], fact["split"]): fact["ceiling"] for fact in part.tagging}
            spans = read_predictions(path, documents, layout=OUR_LAYOUT).spans
            found = evaluate_spans(documents, spans, protocol)
            yield first, found, ceilings.get((first.task, first.split))
            return
        generations = read_generations(path)
        for at in conditions:
            reading = {
                "corpus": documents,
                "fmt": get_format(at.format),
                "labels": tuple(part.labels[at.task]),
                "grounder": at.grounder,
                "protocol": protocol,
                "window": part.settings.tasks[at.task].window,
            }
            if (shared := (at.corpus, at.format, at.grounder)) not in self._ceilings:
                self._ceilings[shared] = evaluate_gold(**reading).score.recall
            found = evaluate_generations(generations=generations, **reading)
            yield at, found, self._ceilings[shared]

    def _provenance(self, key: str, adapter: str | None, corpus: str) -> dict[str, Any]:
        record = self.store.run_record(key)
        inputs, trained = record.inputs, self.store.trained(adapter) if adapter else None
        if trained and trained.weights_sha256 != inputs.get("adapter"):
            trained = None  # It was trained again after this run.
        return {
            "limit": inputs.get("limit"),
            "prompt_tokens": record.prompt_tokens,
            "output_tokens": record.output_tokens,
            "training_seconds": trained.seconds if trained else record.training_seconds,
            "generation_seconds": record.seconds,
            "illegal_transitions": record.illegal_transitions,
            "adapter_key": adapter,
            "run_key": key,
            "model": record.model,
            "model_revision": inputs.get("tagger", inputs).get("model_revision"),
            "template_sha256": inputs.get("template"),
            "corpus_sha256": self.store.corpus_digest(corpus),
            "weights_sha256": inputs.get("adapter"),
            "generations_sha256": record.output[1],
            "dtype": inputs.get("precision"),
            "hardware": record.hardware,
            "versions": _listed(record.versions),
            "training_hardware": trained and trained.hardware,
            "training_versions": trained and _listed(trained.versions),
            "finished_at": record.finished,
        }


def _listed(versions: dict[str, str] | None) -> str | None:
    return ", ".join(map(" ".join, versions.items())) if versions else None
