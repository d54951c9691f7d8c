"""The members of a pack, from a finished study and its store."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import get_args

from pydantic import BaseModel

from ...corpora import SpanrefError
from ...corpora.errors import listing, log
from ...formats.base import LABEL_IN_OTHER_CASE, LABEL_OUTSIDE_THE_TASK
from ...scorers.counts import MENTIONS, Protocol
from ..results.chosen import halved_runs
from ..results.score_cache import Scoring
from ..results.scoring import StoredStudy
from ..results.sources import Output
from ..results.withheld import WithheldRun, Wordless
from ..store.anonymity import anonymous, without_places
from ..store.manifest import MANIFEST, Manifest, RunEntry
from ..store.records import DOCUMENTS, GENERATIONS, RECORD, WITHHELD, AdapterRecord, CorpusRecord
from ..store.store import Store
from ..store.versions import read_stored, stored_form
from .archive import Allowance, Index, Member, write_pack
from .edits import EDITS, as_edits, from_edits
from .plugins import FOLDER, plugins_to_pack


def pack_study(manifest: Manifest, store: Store, out: Path, without_corpus: bool) -> None:
    _check_finished(manifest, store)
    plugins, public = plugins_to_pack(manifest), anonymous(manifest)
    public.plugins = list(plugins.values())
    packer = _Packer(public, store, without_corpus)
    if packer.restricted:
        log.info(
            "A restricted or source-free corpus is left out, and so are the outputs on it. Their "
            "spans and counts are packed under each of the study's grounders."
        )
    ids = {key: list(packer.texts(key)) for key in sorted(packer.left_out)}
    write_pack(packer.members(list(plugins)), Index(left_out=ids), out)


def _check_finished(manifest: Manifest, store: Store) -> None:
    runs = halved_runs(manifest, store)
    stopped = {entry.adapter for entry in runs if entry.stopped}

    def is_settled(entry: RunEntry) -> bool:
        """Finding a winner would need the study's plug-ins, so any finished option will do."""
        if options := entry.options:
            lost = (own.has_diverged(store) or own.adapter in stopped for own in options)
            if any(own.run for own in options) or all(lost):
                return True
        has_ended = entry.run or entry.stopped or entry.has_diverged(store)
        return bool(has_ended or not manifest.corpus_of(entry.at).key)

    if missing := [entry.id for entry in runs if not is_settled(entry)]:
        raise SpanrefError(
            f"{len(missing)} of the study's {len(manifest.runs)} runs are not finished: "
            f"{listing(missing, 3)}. Finish them, or run it again with --only."
        )


class _Packer:
    """Makes the members of one pack. `manifest` is already anonymous."""

    def __init__(self, manifest: Manifest, store: Store, without_corpus: bool) -> None:
        self._manifest, self._store = manifest, store
        keys = [((task, split), str(own.key)) for _, task, split, own in manifest.scored_corpora()]
        marked = manifest.restricted_splits()
        self._corpora = {key for _, key in keys}
        self.restricted = {key for at, key in keys if at in marked or manifest.source_free}
        self.left_out = self._corpora if without_corpus else self.restricted
        self._documents = cache(store.corpus)
        self.texts = cache(lambda key: {own.id: own.text for own in self._documents(key)})
        self._study = cache(lambda: StoredStudy(manifest, store))
        self._output_numbers: dict[int, int] = {}

    def members(self, plugins: Sequence[Path]) -> Iterator[Member]:
        runs, adapters = defaultdict(list), {}
        for entry in self._manifest.entries():
            entry.inputs = None  # They only find a run that has yet to finish.
            if entry.run:
                runs[entry.run].append(entry)
            if entry.adapter:
                adapters[entry.adapter] = entry.adapter_id or entry.id
        yield MANIFEST, stored_form(self._manifest).encode()
        for plugin, source in zip(self._manifest.plugins, plugins, strict=True):
            yield f"{FOLDER}/{plugin.path}", source.read_bytes()
        for key in sorted(self._corpora - self.left_out):
            self._store.corpus(key)  # It checks the file.
            folder = self._store.folder("corpora", key)
            yield self._record(folder / RECORD, read_stored(folder / RECORD, CorpusRecord))
            yield self._member(folder / DOCUMENTS, (folder / DOCUMENTS).read_bytes())
        stops = self._manifest.stops()
        for key, name in adapters.items():
            for own in (key, *stops.get(key, ())):
                yield from self._adapter(own, name)
        for key, entries in runs.items():
            path = self._store.folder("runs", key) / RECORD
            yield self._record(path, self._store.run_record(key), id=entries[0].id)
            yield self._output(key, entries)

    def _member(self, path: Path, content: bytes) -> Member:
        return f"store/{path.relative_to(self._store.root).as_posix()}", content

    def _record(self, path: Path, record: BaseModel, **changes: str) -> Member:
        content = without_places(record.model_dump(exclude_unset=True)) | changes
        return self._member(path, stored_form(record.model_validate(content)).encode())

    def _adapter(self, key: str, name: str) -> Iterator[Member]:
        store, trained = self._store, self._store.trained(key)
        if trained and (path := store.folder("adapters", key) / RECORD).is_file():
            record = read_stored(path, AdapterRecord)
            yield self._record(path, record, id=name, weights_sha256=trained.weights_sha256)
        elif trained:
            yield self._record(store.trained_note(key), trained)
        if divergence := store.divergence(key):
            yield self._record(store.divergence_note(key), divergence, id=name)

    def _output(self, key: str, entries: Sequence[RunEntry]) -> Member:
        path = self._store.run_output(key)
        corpora = [str(self._manifest.corpus_of(entry.at).key) for entry in entries]
        if path.name != GENERATIONS or self.left_out.isdisjoint(corpora):
            return self._member(path, path.read_bytes())
        if self.restricted.intersection(corpora):
            run = WithheldRun(readings=[*self._wordless(entries)])
            return self._member(path.with_name(WITHHELD), stored_form(run).encode())
        generations, texts = path.read_bytes(), self.texts(corpora[0])
        edits = as_edits(generations, texts)
        if from_edits(edits, texts, Allowance()) != generations:
            raise SpanrefError(
                f"{path}: it would not come back exactly, so pack it with its corpus"
            )
        return self._member(path.with_name(EDITS), edits)

    def _wordless(self, entries: Sequence[RunEntry]) -> Iterator[Wordless]:
        """Under each grounder, and each protocol."""
        study = self._study()
        readouts = (study.readout(entry, at) for entry in entries for at in entry.conditions)
        for scoring in dict.fromkeys(map(study.scoring, readouts)):
            assert scoring and isinstance(scoring.source, Output)
            output = scoring.source
            for protocol in get_args(Protocol):
                source = replace(output, reading=replace(output.reading, protocol=protocol))
                yield self._without_words(replace(scoring, source=source), source)

    def _without_words(self, scoring: Scoring, output: Output) -> Wordless:
        corpus, (outcome, notices, _) = scoring.documents.parent.name, scoring.score()
        traces = output.evaluate(self._documents(corpus)).traces
        rejections = defaultdict(int)
        for reason, count in outcome.figures["rejections"].items():
            # A plug-in's reason may quote the output.
            is_ours = output.is_built_in or reason in (LABEL_IN_OTHER_CASE, LABEL_OUTSIDE_THE_TASK)
            rejections[reason if is_ours else "rejected by the plug-in"] += count
        numbers = self._output_numbers  # A short output could be guessed from its hash.
        return Wordless(
            corpus=corpus,
            reading=output.reading,
            spans={
                t.id: [*filter(None, (c.span for c in t.candidates)), *t.doubted] for t in traces
            },
            figures=outcome.figures | {"rejections": rejections},
            truncated=outcome.truncated.tolist(),
            outputs=[numbers.setdefault(own, len(numbers)) for own in outcome.outputs.tolist()],
            lenient_f1=outcome.lenient_f1,
            notices=notices,
            counts=outcome.counts.tolist() if output.reading.protocol == MENTIONS else None,
        )
