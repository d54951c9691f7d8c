"""A study's stored generations and predictions, scored again. Needs no model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import product
from typing import Any, NamedTuple

from ...analysis.data.facts import tagging_counts
from ...analysis.data.gold import Gold
from ...analysis.data.runs import Outcome, RunResult
from ...corpora import Document, SpanrefError
from ...corpora.errors import log
from ...experiments.design.axes import INAPPLICABLE, OWN, VOTE
from ...experiments.design.conditions import Condition
from ...experiments.design.votes import PlannedVote
from ...formats import get_format
from ...formats.grammar import UNCONSTRAINED
from ...formats.pipeline import pipeline_for
from ...formats.registry import FORMATS
from ...grounders.registry import GROUNDERS
from ...scorers import Score
from ..store.anonymity import public_name
from ..store.manifest import Manifest, RunEntry
from ..store.reading import Reading
from ..store.records import DOCUMENTS, WITHHELD
from ..store.store import Store
from ..store.versions import read_stored
from .rescoring import scored_by
from .score_cache import Scoring
from .sources import Ballot, Output, WithheldOutput
from .withheld import WithheldRun

Corpora = dict[tuple[str, str, str], list[Document]]


def check_formats(manifest: Manifest) -> None:
    """A folder may come from anyone, so the plug-ins that it names are never run unasked."""
    try:
        for plugin, registry in product(manifest.plugins, (FORMATS, GROUNDERS)):
            for name in (plugin.defines or {}).get(registry.kind, ()):
                if name in registry.names() and not registry.plugin_digest(name):
                    raise SpanrefError(f"the study's {registry.kind} {name!r} is not the built-in")
        for part in manifest.parts.values():
            for fmt, grounders in part.grounders.items():
                for grounder in grounders:
                    pipeline_for(get_format(fmt), grounder)
    except SpanrefError as error:
        raise SpanrefError(
            f"{error}. If a plug-in defines it, name its file with --plugin."
        ) from None


class Readout(NamedTuple):
    """A run under the grounder of `at`, or a vote. It has a `source` once it is finished."""

    entry: RunEntry
    at: Condition
    source: Output | Ballot | None


class StoredStudy:
    """A study's stored runs and corpora. `corpora` are by part, task and split."""

    def __init__(self, manifest: Manifest, store: Store) -> None:
        check_formats(manifest)
        self.manifest, self.store = manifest, store
        self._ceilings: dict[object, Score] = {}
        read = cache(store.corpus)
        self._gold = cache(lambda key: Gold(read(key)))
        self._tagging_ceiling = cache(lambda key, *how: tagging_counts(read(key), *how)["ceiling"])
        self.corpora: Corpora = {
            (name, task, split): read(corpus.key)
            for name, part in manifest.parts.items()
            for task, splits in part.corpora.items()
            for split, corpus in splits.items()
            if corpus.key
        }

    @cached_property
    def restricted(self) -> set[tuple[str, str, str]]:
        marked = self.manifest.restricted_splits()
        return {at for at in self.corpora if at[1:] in marked}

    def readouts(self, entries: Sequence[RunEntry]) -> list[Readout]:
        """Each run under each of its grounders, and then each vote."""
        runs = [self.readout(entry, at) for entry in entries for at in entry.conditions]
        by_voter = {(run.at, run.entry.seeds): run.source for run in runs}
        votes = []
        for vote in self.manifest.votes:
            sources = [by_voter[voter] for voter in vote.voters]
            outputs = tuple(source for source in sources if isinstance(source, Output))
            ballot = Ballot(outputs, vote.at_least) if len(outputs) == len(sources) else None
            votes.append(Readout(_entry_of(vote), vote.at, ballot))
        return runs + votes

    def readout(self, entry: RunEntry, at: Condition) -> Readout:
        if not entry.run:
            return Readout(entry, at, None)
        record, reading = self.store.run_record(entry.run), self._reading(entry, at)
        if record.cut_prompts:
            log.warning(
                f"{entry.id} is not scored: its server cut {record.cut_prompts} prompts. Raise "
                "that server's context and give the model a new `revision`, or set a `window`."
            )
            return Readout(entry, at, None)
        digest = record.output[1]
        if (path := self.store.folder("runs", entry.run) / WITHHELD).is_file():
            corpus = self.manifest.corpus_of(at).key
            kept = read_stored(path, WithheldRun).read_as(corpus, reading)
            return Readout(entry, at, WithheldOutput(path, digest, reading, kept))
        return Readout(entry, at, Output(self.store.run_output(entry.run), digest, reading))

    def scoring(self, readout: Readout) -> Scoring | None:
        """None unless it is finished."""
        if not (readout.source and (corpus := self.manifest.corpus_of(readout.at).key)):
            return None
        return Scoring(
            readout.source,
            self.store.folder("corpora", corpus) / DOCUMENTS,
            self.store.corpus_digest(corpus),
            self.store.scores_folder(readout.source.outputs[0].path.parent.name),
        )

    def result(self, readout: Readout, outcome: Outcome | None) -> RunResult:
        entry, at, _ = readout
        corpus = self.manifest.corpus_of(entry.settled_at)
        served = {key: getattr(entry, key) for key in ("engine", "concurrency", "draft_tokens")}
        known = RunResult(
            *(at, entry.seed, entry.example_seed, corpus.protocol, entry.question),
            sample_seed=entry.sample_seed,
            provenance=served,
            chosen=entry.chosen,
            source_tasks=entry.source_tasks,
            diverged=entry.has_diverged(self.store),
            stops=[*entry.stops.values()],
            stopped=entry.stopped,
        )
        if not (outcome and corpus.key):
            return known
        stored = self._provenance(entry.run, entry.adapter, corpus.key) if entry.run else {}
        gold, seen = self._gold(corpus.key), corpus.seen.get(at.training_set)
        is_trained = entry.source_tasks or at.trained_on not in (OWN, INAPPLICABLE)
        unseen = corpus.unseen_labels.get(at.training_set) if is_trained else None
        recall, precision = self._ceiling(
            entry, at, tuple(unseen or ()) if at.trained_on != OWN else ()
        )
        others = self.store.run_record(entry.run).other_labels if entry.run else None
        return replace(
            known,
            outcome=outcome,
            ceiling=recall,
            ceiling_precision=precision,
            provenance=served
            | stored
            | {"scored_by": readout.source and scored_by(readout.source)},
            also_tested=corpus.also_tested,
            other_labels=others or entry.other_labels,
            leaked=corpus.leaked.get(at.training_set),
            unseen_labels=unseen,
            gold=gold,
            seen=None if seen is None else gold.unpacked(seen),
        )

    def _reading(self, entry: RunEntry, at: Condition) -> Reading:
        cell = self.manifest.cell_of(entry.settled_at)
        gaps = self.manifest.corpus_of(entry.settled_at).gaps
        return Reading.of(cell.settings, at, cell.labels[at.task], gaps, entry.rename)

    def _ceiling(
        self, entry: RunEntry, at: Condition, unseen: tuple[str, ...]
    ) -> tuple[float | None, float | None]:
        """The recall of a perfect model and, where it is grounded, its precision."""
        if "tagging" in at.stages:
            baselines = self.manifest.parts[at.study].settings.baselines
            is_ours = any(tagger.name == at.system for tagger in baselines)
            corpus = self.manifest.corpus_of(at)
            if not is_ours or at.trained_on == INAPPLICABLE:
                return None, None
            return self._tagging_ceiling(corpus.key, corpus.protocol, unseen), None
        reading = replace(self._reading(entry, at), min_confidence=None)
        # A constraint lowers a ceiling only by the gaps that it forbids.
        constraint = at.constraint if reading.gaps == "keep" else UNCONSTRAINED
        if (shared := (self.manifest.corpus_of(at).key, reading, constraint)) not in self._ceilings:
            self._ceilings[shared] = reading.ceiling(self.corpora[at.corpus], constraint)
        return self._ceilings[shared].recall, self._ceilings[shared].precision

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
            "model": public_name(record.model),
            "model_revision": inputs.get("tagger", inputs).get("model_revision"),
            "template_sha256": inputs.get("template"),
            "corpus_sha256": self.store.corpus_digest(corpus),
            "weights_sha256": inputs.get("given_adapter", {}).get("weights", inputs.get("adapter")),
            "generations_sha256": record.output[1],
            "dtype": inputs.get("precision"),
            "hardware": public_name(record.hardware),
            "versions": _listed(record.versions),
            "training_hardware": trained and trained.hardware,
            "training_versions": trained and _listed(trained.versions),
            "finished_at": record.finished,
            "reasoning_tokens": record.reasoning_tokens,
        }


def _entry_of(vote: PlannedVote) -> RunEntry:
    name = "/".join(vote.at.on(("task", "system", "split")))
    lacking = dict.fromkeys(("seed", "example_seed", "run", "adapter"))
    return RunEntry(id=name, question=name, conditions=[vote.at], engine=VOTE, **lacking)


def _listed(versions: dict[str, str] | None) -> str | None:
    return ", ".join(map(" ".join, versions.items())) if versions else None
