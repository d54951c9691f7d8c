"""A task's documents, split and cut down as the study asks."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

from ..analysis.axes import ALL_DOCUMENTS
from ..corpora import Document, read_builtin, read_corpus
from ..corpora.audit import leaked
from ..corpora.builtin import CorpusNotFoundError, DataFolders, Part, read_development
from ..corpora.errors import SpanrefError, discreetly, listing, prefixed, unknown
from ..corpora.labels import unmatched_spellings
from ..corpora.model import keep_labels, labels_of
from ..corpora.reading import renamed
from ..corpora.splits import shuffled, split_corpus
from ..formats import get_format
from ..formats.labels import check_labels
from .imports import ImportedSpans
from .schema import Study
from .task_settings import CorpusFile

log = logging.getLogger("spanref")


@dataclass(frozen=True)
class TaskData:
    """`absent` says why an external set that the study scores is not among the `splits`.

    `order` has the training ids as shuffled, so that each training size extends the one below.
    Predictions are read against the `unsampled` splits, which keep the order of their files.
    """

    labels: tuple[str, ...]
    definitions: dict[str, str | None]
    splits: dict[str, list[Document]]
    absent: dict[str, str]
    order: tuple[str, ...] = ()
    unsampled: dict[str, list[Document]] = field(default_factory=dict)

    def training(self, size: str) -> list[Document]:
        if size == ALL_DOCUMENTS:
            return self.splits["train"]
        chosen = set(self.order[: int(size)])
        return [document for document in self.splits["train"] if document.id in chosen]


def load_task(study: Study, name: str, data: DataFolders) -> TaskData:
    with prefixed(f"task {name!r}"):
        return _load(study, name, data)


def _load(study: Study, name: str, data: DataFolders) -> TaskData:
    task = study.tasks[name]

    def read(part: Part, split: str, corpus: str | None, file: CorpusFile | None) -> list[Document]:
        documents = []
        with discreetly(restricted=task.is_restricted(split)):
            if corpus is not None:
                documents = read_builtin(corpus, part, data)
            elif file is not None:
                documents = read_corpus(
                    file.path, file.texts, discontinuous=file.discontinuous, layout=file.layout
                )
        return relabelled(documents, split)

    def relabelled(documents: list[Document], split: str) -> list[Document]:
        return renamed(documents, task.external.get(split, task).rename, f"task {name!r}, {split}")

    train = read("train", "train", task.corpus, task.train)
    test = read("test", "test", task.corpus, task.test) if "test" in study.splits else []
    present = labels_of(train + test)
    if not present:
        raise SpanrefError("its corpus has no span")
    definitions = task.labels or dict.fromkeys(present)
    _check_listed_labels(name, list(definitions), present)
    for fmt in study.formats:
        check_labels(get_format(study.variant(fmt)), list(definitions))
    development = task.development
    if isinstance(development, CorpusFile):
        development = read("test", "development", None, development)
    elif development is None:
        published = relabelled(read_development(task.corpus, data), "development")
        development = published or max(1, len(train) // 10)
    as_read = {"test": test}
    if isinstance(development, list):
        as_read["development"] = development
        splits = split_corpus(train, 0, task.confirmation, task.split_seed)
        splits["development"] = shuffled(development, task.split_seed)
    else:
        splits = split_corpus(train, development, task.confirmation, task.split_seed)
    splits["test"] = shuffled(test, task.split_seed)
    absent = {}
    for split in (split for split in study.splits if split in task.external):
        try:
            documents = read("test", split, task.external[split].corpus, task.external[split].test)
        except CorpusNotFoundError as error:
            absent[split] = str(error)
            continue
        if not definitions.keys() & (found := labels_of(documents)):
            raise SpanrefError(f"{split} has none of its labels, but {listing(found) or 'no span'}")
        as_read[split], splits[split] = documents, shuffled(documents, task.split_seed)
    _warn_of_like_labels(name, splits)
    predicted = {run.split for run in study.imported if isinstance(run, ImportedSpans)}
    unsampled = {
        split: as_read.get(split) or _in_order_of(train, splits[split])
        for split in predicted & splits.keys()
    }
    splits = {split: documents[: task.most(split)] for split, documents in splits.items()}
    derives_limits = study.models and not study.generation.max_new_tokens
    for split in [*study.splits, *(["development"] if derives_limits else [])]:
        if split not in absent and not splits[split]:
            raise SpanrefError(f"the {split} split is needed, but it has no documents")
    for size in study.training_sizes:
        if size != ALL_DOCUMENTS and int(size) > (most := len(splits["train"])):
            raise SpanrefError(f"`training_sizes` has {size}, but the training set has {most}")
    for split in (split for split in study.splits if split not in absent):
        if not definitions.keys() & labels_of(splits[split]):
            log.warning(
                f"task {name!r}: the {split} split has no gold span, so every F1 on it is 0."
            )
    for split in (split for split in study.splits if split != "train"):
        if shared := leaked(splits.get(split, []), splits["train"]):
            log.warning(
                f"task {name!r}: {len(shared)} of {len(splits[split])} {split} texts are also "
                f"training texts: {listing(shared)}. The report scores them apart too."
            )
    return TaskData(
        tuple(definitions),
        definitions,
        {
            split: keep_labels(sorted(documents, key=lambda document: document.id), definitions)
            for split, documents in splits.items()
        },
        absent,
        tuple(document.id for document in splits["train"]),
        unsampled,
    )


def _in_order_of(corpus: Sequence[Document], part: Sequence[Document]) -> list[Document]:
    ids = {document.id for document in part}
    return [document for document in corpus if document.id in ids]


def _check_listed_labels(task: str, listed: Sequence[str], present: Sequence[str]) -> None:
    """One that the corpus lacks is allowed, to count its predictions, unless it looks mistyped."""
    unlisted = [label.casefold() for label in present if label not in listed]
    for label in (label for label in listed if label not in present):
        if len(unlisted) == len(present) or get_close_matches(label.casefold(), unlisted):
            raise SpanrefError(unknown("label in this corpus", label, present))
        log.warning(f"task {task!r}: no gold span is labelled {label}, so none can be right.")


def _warn_of_like_labels(task: str, splits: Mapping[str, list[Document]]) -> None:
    taught = labels_of(splits["train"])
    for split, documents in splits.items():
        if alike := unmatched_spellings(labels_of(documents), taught):
            log.warning(
                f"task {task!r}: labels of the {split} and training sets differ only in spelling: "
                f"{alike}. They count as different labels, unless you `rename` them."
            )
