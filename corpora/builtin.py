"""Corpora known by name: the three shared tasks, and the synthetic one that ships with spanref."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from .errors import SpanrefError, listing, unknown
from .model import Document
from .reading import read_corpus
from .synthetic import synthetic_corpus

Part = Literal["train", "test"]


@dataclass(frozen=True)
class _SharedTask:
    # An archive's root folder changes between versions, so the table is found by its name.
    table: str
    texts: str
    zenodo_record: int


_SHARED_TASKS = {
    "distemist": _SharedTask("distemist_subtrack1_{part}_mentions.tsv", "../text_files", 7614764),
    "medprocner": _SharedTask("medprocner_tsv_{part}_subtask1.tsv", "../txt", 8224056),
    "symptemist": _SharedTask("symptemist_tsv_{part}_subtask1.tsv", "../txt", 10635215),
}
SYNTHETIC = "synthetic-es"
BUILTIN_CORPORA = (*_SHARED_TASKS, SYNTHETIC)


def read_builtin(name: str, part: Part, data: str | Path | None = None) -> list[Document]:
    """The official training or test set of a named corpus, found anywhere below `data`."""
    if name == SYNTHETIC:
        return synthetic_corpus(part)
    if name not in _SHARED_TASKS:
        raise SpanrefError(unknown("corpus", name, BUILTIN_CORPORA))
    task = _SHARED_TASKS[name]
    advice = f"Unpack Zenodo record {task.zenodo_record} and pass its folder with --data."
    if data is None:
        raise SpanrefError(f"the corpus {name!r} does not ship with spanref. {advice}")
    table = task.table.format(part="training" if (name, part) == ("distemist", "train") else part)
    folders = [root for root, _, files in os.walk(data, followlinks=True) if table in files]
    if not folders:
        raise SpanrefError(f"{data}: {table} is nowhere in this folder. {advice}")
    if len(folders) > 1:
        raise SpanrefError(f"{data}: {table} is in several folders: {listing(sorted(folders))}")
    return read_corpus(Path(folders[0], table), Path(folders[0], task.texts))
