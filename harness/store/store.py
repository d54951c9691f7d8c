"""Finished jobs as plain files, each in a folder named by the digest of its inputs."""

import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from ...corpora import Document, Layout, SpanrefError, read_corpus
from ...corpora.jsonl import as_jsonl
from .files import SCRATCH, rename_durably, write_atomically
from .keys import file_digest, key_of
from .records import (
    CHECKPOINT,
    DOCUMENTS,
    RECORD,
    WEIGHTS,
    AdapterRecord,
    CorpusRecord,
    Divergence,
    RunRecord,
    Trained,
)
from .versions import read_stored, write_stored

Kind = Literal["adapters", "runs", "corpora"]
# The form is named, so that no reader of a later release or a plug-in can claim a stored file.
OUR_LAYOUT = Layout(form="jsonl", trust_offsets=True, shared=frozenset({"trust_offsets"}))


@dataclass(frozen=True)
class Adapter:
    folder: Path
    digest: str


class Store:
    """A folder of finished jobs.

    `recalled` has adapters that were deleted before the store kept notes of them.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self.recalled: dict[str, Trained] = {}

    @property
    def tracking(self) -> Path:
        return self.root / "tracking"

    def folder(self, kind: Kind, key: str) -> Path:
        return self.root / kind / key

    def has(self, kind: Kind, key: str) -> bool:
        return (self.folder(kind, key) / RECORD).is_file()

    @contextmanager
    def writing(self, kind: Kind, key: str, within: Path | None = None) -> Iterator[Path]:
        """A scratch folder that becomes the entry in one rename, if the block ends well."""
        scratch = self._scratch(within)
        try:
            yield scratch
            (self.root / kind).mkdir(exist_ok=True)
            try:
                rename_durably(scratch, self.folder(kind, key))
            except OSError:
                if not self.has(kind, key):  # Otherwise another process stored it first.
                    raise
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def discard(self, path: Path) -> None:
        """It goes in one rename, so a crash leaves only a scratch folder that nothing reads."""
        if path.exists():
            scratch = self._scratch()
            path.rename(scratch / path.name)
            shutil.rmtree(scratch)

    def scores_folder(self, run: str) -> Path:
        return self.root / "scores" / run

    def job_records(self) -> Iterator[AdapterRecord | RunRecord]:
        for kind, record in (("adapters", AdapterRecord), ("runs", RunRecord)):
            for path in sorted(self.root.glob(f"{kind}/*/{RECORD}")):
                yield read_stored(path, record)

    def run_record(self, key: str) -> RunRecord:
        return read_stored(self.folder("runs", key) / RECORD, RunRecord)

    def run_output(self, key: str) -> Path:
        name, recorded = self.run_record(key).output
        return _unchanged(self.folder("runs", key) / name, recorded)

    def finished_run(self, inputs: Mapping[str, Any], adapter: str | None) -> str | None:
        """The key of the stored run. It covers the weights, where the job has the adapter's key."""
        if adapter:
            if not (trained := self.trained(adapter)):
                return None
            inputs = {**inputs, "adapter": trained.weights_sha256}
        return key if self.has("runs", key := key_of(inputs)) else None

    def has_weights(self, key: str) -> bool:
        return self.has("adapters", key) and (self.folder("adapters", key) / WEIGHTS).is_file()

    def weight_files(self, key: str) -> list[Path]:
        """All that is large in an adapter's folder."""
        return [self.folder("adapters", key) / name for name in (CHECKPOINT, WEIGHTS)]

    def adapter(self, key: str) -> Adapter:
        if not (self.has_weights(key) and (trained := self.trained(key))):
            raise SpanrefError(f"{self.folder('adapters', key)}: the adapter's weights are missing")
        weights = _unchanged(self.folder("adapters", key) / WEIGHTS, trained.weights_sha256)
        return Adapter(weights.parent, trained.weights_sha256)

    def trained(self, key: str) -> Trained | None:
        """None if the adapter was never trained. It may have been deleted since."""
        record, weights = (self.folder("adapters", key) / name for name in (RECORD, WEIGHTS))
        if not record.is_file():
            note = self.trained_note(key)
            return read_stored(note, Trained) if note.is_file() else self.recalled.get(key)
        trained = read_stored(record, Trained)
        # Hashing all of a sweep's weights takes minutes, so only those written later are checked.
        if weights.is_file() and weights.stat().st_ctime_ns >= record.stat().st_ctime_ns:
            trained.weights_sha256 = _digest_of(weights)
        return trained

    def note_adapter(self, key: str) -> None:
        """Lets the adapter's runs be found once its folder is deleted."""
        if trained := self.trained(key):
            self.trained_note(key).parent.mkdir(exist_ok=True)
            write_stored(self.trained_note(key), trained)

    def trained_note(self, key: str) -> Path:
        return self.root / "trained" / f"{key}.json"

    def divergence(self, key: str) -> Divergence | None:
        note = self.divergence_note(key)
        return read_stored(note, Divergence) if note.is_file() else None

    def note_divergence(self, key: str, divergence: Divergence) -> None:
        self.divergence_note(key).parent.mkdir(exist_ok=True)
        write_stored(self.divergence_note(key), divergence)

    def divergence_note(self, key: str) -> Path:
        return self.root / "diverged" / f"{key}.json"

    def keep_corpus(self, documents: Sequence[Document]) -> str:
        content = as_jsonl(documents)
        if not self.has("corpora", key := key_of(content)):
            with self.writing("corpora", key) as folder:
                write_atomically(folder / DOCUMENTS, content)
                record = CorpusRecord(documents_sha256=file_digest(folder / DOCUMENTS))
                write_stored(folder / RECORD, record)
        return key

    def corpus_digest(self, key: str) -> str:
        return read_stored(self.folder("corpora", key) / RECORD, CorpusRecord).documents_sha256

    def corpus(self, key: str) -> list[Document]:
        path = self.folder("corpora", key) / DOCUMENTS
        return read_corpus(_unchanged(path, self.corpus_digest(key)), layout=OUR_LAYOUT)

    def _scratch(self, within: Path | None = None) -> Path:
        scratch = (within or self.root / "unfinished") / f"{SCRATCH}{uuid.uuid4().hex[:8]}"
        scratch.mkdir(parents=True)
        return scratch


def _unchanged(path: Path, recorded: str | None) -> Path:
    if not path.is_file() or _digest_of(path) != recorded:
        raise SpanrefError(f"{path}: changed since it was stored. Delete its folder and run again.")
    return path


def _digest_of(path: Path) -> str:
    status = path.stat()
    return _cached_digest(path, status.st_ino, status.st_size, status.st_ctime_ns)


@cache
def _cached_digest(path: Path, *version: int) -> str:
    return file_digest(path)
