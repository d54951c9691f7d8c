"""A task's documents, split and cut down as the study asks."""

import logging
from dataclasses import dataclass
from pathlib import Path

from ..corpora import Document, read_builtin, read_corpus
from ..corpora.audit import leaked
from ..corpora.builtin import Part
from ..corpora.errors import SpanrefError, listing, unknown
from ..corpora.model import keep_labels, labels_of
from ..corpora.splits import shuffled, split_corpus
from .schema import Study, Task

log = logging.getLogger("spanref")


@dataclass(frozen=True)
class TaskData:
    labels: tuple[str, ...]
    definitions: dict[str, str | None]
    splits: dict[str, list[Document]]


def load_task(study: Study, name: str, data: str | Path | None) -> TaskData:
    try:
        return _load(study, name, data)
    except SpanrefError as error:
        raise SpanrefError(f"task {name!r}: {error}") from None


def _load(study: Study, name: str, data: str | Path | None) -> TaskData:
    task = study.tasks[name]
    train = _read(task, "train", data)
    test = _read(task, "test", data) if "test" in study.splits else []
    present = labels_of(train + test)
    if not present:
        raise SpanrefError("its corpus has no span")
    definitions = task.labels or dict.fromkeys(present)
    for label in definitions:
        if label not in present:
            raise SpanrefError(unknown("label in this corpus", label, present))
    development = max(1, len(train) // 10) if task.development is None else task.development
    splits = split_corpus(train, development, task.confirmation, task.split_seed)
    splits["test"] = shuffled(test, task.split_seed)
    for split, most in task.max_documents.items():
        splits[split] = splits[split][:most]
    needed = [*study.splits, *([] if study.generation.max_new_tokens else ["development"])]
    for split in needed:
        if not splits[split]:
            raise SpanrefError(f"the {split} split is needed, but it has no documents")
    if shared := leaked(splits["test"], splits["train"]):
        log.warning(f"task {name!r}: test texts that are also training texts: {listing(shared)}")
    return TaskData(
        tuple(definitions),
        definitions,
        {
            split: keep_labels(sorted(documents, key=lambda document: document.id), definitions)
            for split, documents in splits.items()
        },
    )


def _read(task: Task, part: Part, data: str | Path | None) -> list[Document]:
    if task.corpus is not None:
        return read_builtin(task.corpus, part, data)
    file = task.train if part == "train" else task.test
    return read_corpus(file.path, file.texts, discontinuous=file.discontinuous) if file else []
