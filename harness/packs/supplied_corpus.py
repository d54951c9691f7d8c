"""Finding, in the reader's own files, a corpus that a pack left out."""

import os
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from ...analysis.data.description import Cell
from ...corpora import Document, SpanrefError
from ...corpora.builtin.named import DataFolders, data_folders
from ...corpora.errors import listing
from ...corpora.jsonl import as_jsonl
from ...experiments.planning.task_data import as_scored, source_of
from ...experiments.settings.tasks import CorpusFile, External, Task
from ..store.keys import key_of


def supplied_corpus(
    cell: Cell, name: str, split: str, ids: Sequence[str], data: DataFolders
) -> list[Document]:
    """The documents that were scored, or an error if the reader's differ in any way."""
    task = cell.settings.tasks[name]
    faults = []
    for supplied in _with_readers_files(task, split, data):
        try:
            found = {own.id: own for own in source_of(supplied, name, split, data)}
        except SpanrefError as error:
            faults.append(str(error))
            continue
        if lacking := [own for own in ids if own not in found]:
            faults.append(f"Yours lacks {len(lacking)} of its documents: {listing(lacking, 3)}.")
            continue
        documents = as_scored([found[own] for own in ids], cell.labels[name])
        if key_of(as_jsonl(documents)) == cell.corpora[name][split].key:
            return documents
        faults.insert(0, "Yours has its ids, but other texts or gold spans.")
    source = _source(task, split)[2]
    needed = source.path.name if source else task.external.get(split, task).corpus
    raise SpanrefError(
        f"it was packed without its corpus, and {name} {split} needs {needed}. "
        + next(iter(faults), "Give that file, or a folder that has it, with --data.")
    )


def _source(task: Task, split: str) -> tuple[Task | External, str, CorpusFile | None]:
    """The file that the split is drawn from, after the section and the key that name it."""
    section = task.external.get(split, task)
    if split == "test" or split in task.external:
        return section, "test", section.test
    if split == "development" and isinstance(task.development, CorpusFile):
        return task, "development", task.development
    return task, "train", task.train


def _with_readers_files(task: Task, split: str, data: DataFolders) -> Iterator[Task]:
    """The task with each file that may be the one. A pack's own paths are never opened."""
    section, key, file = _source(task, split)
    if not file:
        yield task
        return
    folders_of_texts = _candidates(file.texts, data) if file.texts else [None]
    for path, texts in product(_candidates(file.path, data), folders_of_texts):
        own = section.model_copy(
            update={key: file.model_copy(update={"path": path, "texts": texts})}
        )
        yield own if isinstance(own, Task) else task.model_copy(update={"external": {split: own}})


def _candidates(wanted: Path, data: DataFolders) -> list[Path]:
    """What has its name below the `data`, and then each of those itself."""
    given = data_folders(data)
    below = (
        Path(root, wanted.name)
        for top in given
        for root, folders, files in os.walk(top)
        if wanted.name in (*folders, *files)
    )
    return [*sorted(below), *(given if data else ())]
