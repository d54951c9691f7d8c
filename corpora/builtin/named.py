"""Corpora known by name: the paper's four, several public ones, and our synthetic one."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..errors import SpanrefError, listing, unknown
from ..model import Document, labels_of
from ..reading import read_corpus, renamed
from .carmen import MAPPINGS, read_carmen
from .definitions import BC5CDR, CADEC, CROSSNER
from .synthetic import synthetic_corpus

Part = Literal["train", "test"]
DataFolders = str | Path | Sequence[str | Path] | None

DEFAULT_DATA = Path("spanref-data")


class CorpusNotFoundError(SpanrefError):
    """A built-in corpus is in none of the data folders."""


@dataclass(frozen=True)
class SharedTask:
    """An archive's root folder changes between versions, so its `tables` are found by name."""

    label: str
    tables: dict[Part, str]
    texts: str
    zenodo_record: int
    archive: str
    rows: dict[Part, int]


SHARED_TASK_DOCUMENTS: dict[Part, int] = {"train": 750, "test": 250}
SHARED_TASKS = {
    "distemist": SharedTask(
        "ENFERMEDAD",
        {
            "train": "distemist_subtrack1_training_mentions.tsv",
            "test": "distemist_subtrack1_test_mentions.tsv",
        },
        "../text_files",
        7614764,
        "distemist_zenodo.zip",
        {"train": 8065, "test": 2598},
    ),
    "medprocner": SharedTask(
        "PROCEDIMIENTO",
        {"train": "medprocner_tsv_train_subtask1.tsv", "test": "medprocner_tsv_test_subtask1.tsv"},
        "../txt",
        8224056,
        "medprocner_gs_train+test+gazz+multilingual+crossmap_230808.zip",
        {"train": 11065, "test": 3619},
    ),
    "symptemist": SharedTask(
        "SINTOMA",
        {"train": "symptemist_tsv_train_subtask1.tsv", "test": "symptemist_tsv_test_subtask1.tsv"},
        "../txt",
        10635215,
        "symptemist-complete_240208.zip",
        {"train": 9092, "test": 3104},
    ),
}
CARMEN = "carmen-i"
SYNTHETIC = "synthetic-es"
WIKIANN = "wikiann-tr"
NCBI = "ncbi-disease"
# Those with a file a split: their folder, the files' suffix, and the name of the development set.
_IN_SPLITS = {
    WIKIANN: (WIKIANN, ".tsv", "dev"),
    BC5CDR: (BC5CDR, ".tsv", "devel"),
    CADEC: (CADEC, ".json", "dev"),
    **{name: (domain, ".txt", "dev") for name, domain in CROSSNER.items()},
}
BUILTIN_CORPORA = (*SHARED_TASKS, CARMEN, NCBI, *_IN_SPLITS, SYNTHETIC)
LANGUAGES = dict.fromkeys(BUILTIN_CORPORA, "es") | {WIKIANN: "tr"}
LANGUAGES |= dict.fromkeys((NCBI, BC5CDR, CADEC, *CROSSNER), "en")
WITH_DEVELOPMENT_SET = (NCBI, *_IN_SPLITS)

# Published work merges the corpus's four classes, so this one does too.
_NCBI_LABEL = "Disease"


def read_builtin(name: str, part: Part, data: DataFolders = None) -> list[Document]:
    """The training or test set of a named corpus, found anywhere below the `data` folders."""
    if name == SYNTHETIC:
        return synthetic_corpus(part)
    if name in _IN_SPLITS:
        return _read_split(name, part, data)
    if name == NCBI:
        return _read_ncbi(part, data)
    if name == CARMEN:
        if part != "test":
            raise SpanrefError(f"{CARMEN} has no training set; use it under a task's `external`")
        advice = "Its access is controlled: pass the folder of your own copy with --data."
        return read_carmen(_folder_with(MAPPINGS, name, data, advice))
    if name not in SHARED_TASKS:
        raise SpanrefError(unknown("corpus", name, BUILTIN_CORPORA))
    task = SHARED_TASKS[name]
    advice = (
        f"Run `spanref data {name}`, or unpack Zenodo record {task.zenodo_record} "
        "and pass its folder with --data."
    )
    folder = _folder_with(task.tables[part], name, data, advice)
    return read_corpus(folder / task.tables[part], folder / task.texts)


def read_development(name: str | None, data: DataFolders) -> list[Document]:
    """The development set of a named corpus, if it has one of its own."""
    if name and name in _IN_SPLITS:
        return _read_split(name, _IN_SPLITS[name][2], data)
    return _read_ncbi("develop", data) if name == NCBI else []


def _read_ncbi(part: str, data: DataFolders) -> list[Document]:
    file = f"NCBI{part}set_corpus.txt"
    advice = "Unpack the training, development and test sets of the NCBI disease corpus there."
    documents = read_corpus(_folder_with(file, NCBI, data, advice) / file)
    return renamed(documents, dict.fromkeys(labels_of(documents), _NCBI_LABEL), NCBI)


def _read_split(name: str, part: str, data: DataFolders) -> list[Document]:
    folder, suffix, development = _IN_SPLITS[name]
    files = listing(own + suffix for own in ("train", development, "test"))
    advice = (
        f"Save its {files}, in {'W2NER' if name == CADEC else 'CoNLL'} form, in a folder {folder}."
    )
    return read_corpus(
        _folder_with(f"{folder}/{part}{suffix}", name, data, advice) / (part + suffix)
    )


def data_folders(data: DataFolders) -> list[Path]:
    given = [data] if isinstance(data, str | Path) else data or [DEFAULT_DATA]
    return [Path(folder) for folder in given]


def check_data_folders(data: DataFolders) -> None:
    """A mistyped folder must not pass for one that merely lacks a corpus."""
    for folder in data_folders(data) if data else ():
        if not folder.is_dir():
            raise SpanrefError(f"--data {folder}: no such folder")


def _folder_with(file: str, corpus: str, data: DataFolders, advice: str) -> Path:
    """`file` may name its folder too."""
    roots, (parent, _, name) = data_folders(data), file.rpartition("/")
    found = {}
    for top in roots:
        for root, folders, files in os.walk(top, followlinks=True):
            folders[:] = [folder for folder in folders if not folder.startswith(".")]
            if name in files and parent in ("", os.path.basename(os.path.abspath(root))):
                found[Path(root).resolve()] = root
    if not found:
        places = listing(map(str, roots))
        raise CorpusNotFoundError(f"{corpus} is not in {places} (no {file}). {advice}")
    if len(found) > 1:
        raise SpanrefError(f"{file} is in several folders: {listing(sorted(found.values()))}")
    return Path(*found.values())
