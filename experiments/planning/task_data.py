"""A task's documents, split and cut down as the study asks."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from ...corpora import Document, read_builtin, read_corpus
from ...corpora.audit import leaked
from ...corpora.builtin.named import LANGUAGES, CorpusNotFoundError, DataFolders, read_development
from ...corpora.errors import SpanrefError, discreetly, listing, log, prefixed, unknown
from ...corpora.labels import Renaming, check_spelling
from ...corpora.model import Discontinuous, gap_policy, keep_labels, labels_of
from ...corpora.reading import renamed
from ...corpora.splits import shuffled, split_corpus
from ...corpora.text.language import language_of
from ...formats import get_format
from ...formats.labels import check_labels
from ..design.axes import ALL_DOCUMENTS
from ..design.sources import Source
from ..settings.schema import Study
from ..settings.tasks import CorpusFile, Task


@dataclass(frozen=True)
class TaskData:
    """A task's labels and documents.

    `absent` says why an external set that the study scores is not among the `splits`. `order` has
    the training ids as shuffled, so that each training size extends the one below. Predictions are
    read against the `unsampled` splits, which keep the order of their files, and their labels
    follow the `renaming` of that split. `language` is the one that its texts are plainly in.
    A development text that is among the `test_texts` chooses nothing. `gaps` says, for each split,
    what becomes of a predicted span that has any.
    """

    labels: tuple[str, ...]
    definitions: dict[str, str | None]
    splits: dict[str, list[Document]]
    absent: dict[str, str]
    order: tuple[str, ...] = ()
    unsampled: dict[str, list[Document]] = field(default_factory=dict)
    renaming: dict[str, Renaming] = field(default_factory=dict)
    language: str | None = None
    test_texts: frozenset[str] = frozenset()
    gaps: Mapping[str, Discontinuous | None] = field(default_factory=dict)

    @property
    def asks_for_gaps(self) -> bool:
        return "keep" in self.gaps.values()

    @cached_property
    def also_tested(self) -> frozenset[str]:
        development = self.splits.get("development", [])
        return frozenset(d.id for d in development if d.text.strip() in self.test_texts)

    @property
    def for_choosing(self) -> list[Document]:
        return [d for d in self.splits.get("development", []) if d.id not in self.also_tested]

    def training(self, size: str, source: Source) -> list[Document]:
        """Each document as often as an epoch shows it."""
        limits = [len(self.order), source.cap, size != ALL_DOCUMENTS and int(size)]
        if not (count := min(filter(None, limits)) if self.order else 0):
            return []
        times, rest = divmod(max(round(count * source.weight), 1), count)
        return self._first(count) * times + self._first(rest)

    def _first(self, count: int) -> list[Document]:
        chosen = set(self.order[:count])
        return [document for document in self.splits["train"] if document.id in chosen]


def load_task(
    study: Study, name: str, data: DataFolders, scored: Sequence[str] | None = None
) -> TaskData:
    """`scored` are the splits that any run is on, where those are not all the study's."""
    with prefixed(f"task {name!r}"):
        return _load(study, name, study.splits if scored is None else scored, data)


def source_of(task: Task, name: str, split: str, data: DataFolders) -> list[Document]:
    """The whole corpus that a split is drawn from, with the task's names for its labels."""
    if split == "test" or split in task.external:
        source = task.external.get(split, task)
        return _read(task, name, split, source.corpus or source.test, data)
    if split == "development" and (own := _own_development(task, name, data)):
        return own
    return _read(task, name, "train", task.corpus or task.train, data)


def _own_development(task: Task, name: str, data: DataFolders) -> list[Document] | None:
    """None if the development set is held out of the training set."""
    if isinstance(task.development, CorpusFile):
        return _read(task, name, "development", task.development, data)
    if task.development is None and (published := read_development(task.corpus, data)):
        return renamed(published, task.rename, f"task {name!r}, development")
    return None


def _read(
    task: Task, name: str, split: str, source: str | CorpusFile | None, data: DataFolders
) -> list[Document]:
    documents = []
    with discreetly(restricted=task.is_restricted(split)):
        if isinstance(source, str):
            documents = read_builtin(source, "train" if split == "train" else "test", data)
        elif source:
            documents = read_corpus(source.path, source.texts, layout=source.layout)
    return renamed(documents, task.external.get(split, task).rename, f"task {name!r}, {split}")


def _load(study: Study, name: str, scored: Sequence[str], data: DataFolders) -> TaskData:
    task = study.tasks[name]
    train = source_of(task, name, "train", data)
    test = source_of(task, name, "test", data) if "test" in study.splits else []
    present = labels_of(train + test)
    if not present:
        raise SpanrefError("its corpus has no span")
    reads_them = study.models or not all(baseline.learns for baseline in study.baselines)
    labels = [*(task.labels or present)]
    definitions = task.definitions(labels) if reads_them else dict.fromkeys(labels)
    _check_listed_labels(name, list(definitions), present)
    for fmt in study.formats:
        check_labels(get_format(study.variant(fmt)), list(definitions))
    as_read = {"test": test}
    if (development := _own_development(task, name, data)) is not None:
        as_read["development"] = development
        splits = split_corpus(train, 0, task.confirmation, task.split_seed)
        splits["development"] = shuffled(development, task.split_seed)
    else:
        held_out = task.development
        held_out = held_out if isinstance(held_out, int | Path) else max(1, len(train) // 10)
        splits = split_corpus(train, held_out, task.confirmation, task.split_seed)
    splits["test"] = shuffled(test, task.split_seed)
    absent = {}
    for split in (split for split in scored if split in task.external):
        try:
            documents = source_of(task, name, split, data)
        except CorpusNotFoundError as error:
            absent[split] = str(error)
            continue
        if not definitions.keys() & (found := labels_of(documents)):
            raise SpanrefError(f"{split} has none of its labels, but {listing(found) or 'no span'}")
        as_read[split], splits[split] = documents, shuffled(documents, task.split_seed)
    _check_spellings(splits)
    predicted = {run.split for run in study.imported if run.task in (name, None)}
    tested = [d for split in splits.keys() - {"train", "development"} for d in splits[split]]
    if "test" not in study.splits:  # A choice must not depend on which splits are scored today.
        with suppress(SpanrefError):
            tested += source_of(task, name, "test", data)
    unsampled = {
        split: as_read.get(split) or _in_order_of(train, splits[split])
        for split in predicted & splits.keys()
    }
    every = keep_labels([*tested, *train, *(development or ())], definitions)
    splits = {split: documents[: task.most(split)] for split, documents in splits.items()}
    is_taught = name in study.taught_tasks()
    sets_a_limit = is_taught or (name in study.tested and study.asks_as_it_is())
    derives_limits = study.models and sets_a_limit and not study.generation.max_new_tokens
    for split in [*scored, *(["development"] if derives_limits else [])]:
        if split not in absent and not splits[split]:
            raise SpanrefError(f"the {split} split is needed, but it has no documents")
    for size in study.training_sizes if is_taught else ():
        if size != ALL_DOCUMENTS and int(size) > (most := len(splits["train"])):
            raise SpanrefError(f"`training_sizes` has {size}, but the training set has {most}")
    for split in (split for split in scored if split not in absent):
        if not definitions.keys() & labels_of(splits[split]):
            log.warning(
                f"task {name!r}: the {split} split has no gold span, so every F1 on it is 0."
            )
    for split in (split for split in scored if split != "train"):
        if shared := leaked(splits.get(split, []), splits["train"]):
            log.warning(
                f"task {name!r}: {len(shared)} of {len(splits[split])} {split} texts are also "
                f"training texts: {listing(shared)}. The report scores them apart too."
            )
    return TaskData(
        tuple(definitions),
        definitions,
        {split: as_scored(documents, definitions) for split, documents in splits.items()},
        absent,
        tuple(document.id for document in splits["train"]),
        unsampled,
        {split: _renaming(task, name, split, data) for split in unsampled},
        _language(study, task, train or test),
        frozenset(document.text.strip() for document in tested),
        {
            split: gap_policy(every, task.chosen_for_gaps(split))
            for split in splits
            if splits[split]
        },
    )


def _renaming(task: Task, name: str, split: str, data: DataFolders) -> Renaming:
    if not (names := task.external.get(split, task).rename):
        return Renaming()
    external = {key: own.model_copy(update={"rename": {}}) for key, own in task.external.items()}
    as_written = task.model_copy(update={"rename": {}, "external": external})
    return Renaming(names, labels_of(source_of(as_written, name, split, data)))


def _language(study: Study, task: Task, documents: Sequence[Document]) -> str | None:
    """Of the whole corpus, so that no sample or seed changes it. None where nothing asks."""
    if not study.models or all(prompt.language for prompt in study.prompts.values()):
        return None
    texts = (document.text for document in sorted(documents, key=lambda document: document.id))
    return LANGUAGES[task.corpus] if task.corpus else language_of(texts)


def as_scored(documents: Sequence[Document], labels: Collection[str]) -> list[Document]:
    return keep_labels(sorted(documents, key=lambda document: document.id), labels)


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


def _check_spellings(splits: Mapping[str, list[Document]]) -> None:
    taught = labels_of(splits["train"])
    for split, documents in splits.items():
        what = f"labels of the {split} and training sets"
        check_spelling(labels_of(documents), taught, what, "Make them one with `rename`.")
