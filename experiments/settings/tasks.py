"""The keys of a study file that describe a task."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, PositiveInt, model_validator

from ...corpora.builtin.definitions import DEFINITIONS
from ...corpora.builtin.named import BUILTIN_CORPORA, CARMEN
from ...corpora.errors import SpanrefError, unknown
from ...corpora.model import Discontinuous
from ...corpora.parsing.form import FORMS
from ...corpora.parsing.hugging_face import HUB
from ...corpora.parsing.layout import ROLES, Layout, Offsets
from ...corpora.text.tags import Decoding, Scheme
from ...scorers.counts import Protocol
from .files import beside_its_file
from .sections import Section, Seed, StudyPath, as_list, one_of, short_form, under
from .stored import unless_stored

SPLITS = ("train", "development", "confirmation", "test")


@unless_stored
def _count_or_file(value: Any) -> Any:
    if re.fullmatch(r"[0-9]+", str(value)):
        return int(value)
    if not isinstance(value, str | Path) or re.fullmatch(r"[-0-9.%]+", str(value)):
        raise ValueError("expected a number of documents or a file of ids")
    return beside_its_file(value)


Holdout = Annotated[int | Path, BeforeValidator(_count_or_file)]


@unless_stored
def _file_or_hub_id(value: Any) -> Any:
    is_file = isinstance(value, str | Path) and not str(value).startswith(HUB)
    return beside_its_file(value) if is_file else value


@unless_stored
def _form_name(name: str) -> str:
    return FORMS.get(name).name


FormName = Annotated[str, AfterValidator(_form_name)]


class CorpusFile(Section):
    """A corpus's file or folder, and the options for reading it."""

    path: Annotated[Path, BeforeValidator(_file_or_hub_id)]
    texts: StudyPath | None = None
    discontinuous: Discontinuous = "keep"
    fields: dict[Annotated[str, one_of("field", ROLES)], str] = {}
    offsets: Offsets | None = None
    decoding: Decoding = "lenient"
    scheme: Scheme | None = None
    tag_column: PositiveInt | None = None
    tag_names: list[str] = []
    by_document: bool = False
    split: str | None = None
    config: str | None = None
    form: FormName | None = None
    trust_offsets: bool = False
    partial: bool = False

    @property
    def layout(self) -> Layout:
        return Layout(**self.model_dump(exclude={"path", "texts"}))

    def first_settings(self) -> dict[str, Any]:
        """Version 1 wrote its default, `cover`, so today's default takes that place in an id."""
        written = {"keep": "cover", "cover": "cover by choice"}.get(self.discontinuous)
        return super().first_settings() | {"discontinuous": written or self.discontinuous}

    keys_of_version_1 = (
        "path texts discontinuous fields offsets decoding scheme tag_column tag_names by_document "
        "split config"
    )


def _holdout_or_corpus(value: Any) -> Any:
    return CorpusFile.model_validate(value) if isinstance(value, dict) else _count_or_file(value)


Development = Annotated[int | Path | CorpusFile, BeforeValidator(_holdout_or_corpus)]


corpus_file = under("path")
WrittenFile = Annotated[CorpusFile | None, short_form(corpus_file, str)]


def _label_definitions(value: Any) -> Any:
    if value is None or isinstance(value, dict):
        return value
    if not all(isinstance(label, str) for label in as_list(value)):
        raise ValueError("expected a list of labels, or a mapping from label to definition")
    return dict.fromkeys(as_list(value))


class External(Section):
    """A further test set, for models trained on the task's own training set."""

    corpus: Annotated[str, one_of("corpus", BUILTIN_CORPORA)] | None = None
    test: WrittenFile = None
    rename: dict[str, str] = {}
    protocol: Protocol = "strict"
    restricted: bool = False

    keys_of_version_1 = "corpus test rename protocol restricted"

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.corpus) == bool(self.test):
            raise ValueError("give either `corpus`, a built-in name, or a `test` path")
        return self


def _by_split(value: Any) -> Any:
    return value if isinstance(value, dict) else {"all": value}


# The keys of a task that can be written shorter than their mapping, and how each is spelled out.
SHORT_FORMS = {
    "train": corpus_file,
    "test": corpus_file,
    "labels": _label_definitions,
    "max_documents": _by_split,
}


class Task(Section):
    """A corpus, its labels and its splits."""

    corpus: str | None = None
    train: WrittenFile = None
    test: WrittenFile = None
    rename: dict[str, str] = {}
    labels: Annotated[dict[str, str | None] | None, short_form(_label_definitions, str, list)] = (
        None
    )
    development: Development | None = None
    confirmation: Holdout = 0
    split_seed: Seed = 13
    max_documents: Annotated[dict[str, PositiveInt], short_form(_by_split, int)] = {}
    window: PositiveInt | None = None
    protocol: Protocol = "strict"
    restricted: bool = False
    external: dict[str, External] = {}

    keys_of_version_1 = (
        "corpus train test rename labels development confirmation split_seed max_documents window "
        "protocol restricted external"
    )
    always_stored = "corpus confirmation split_seed window protocol external"

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if not (self.corpus or self.train or self.test):
            raise ValueError("give either `corpus`, a built-in name, or `train` and `test` paths")
        if self.corpus is not None and (self.train or self.test):
            raise ValueError("`corpus` brings its own training and test sets: drop it or the paths")
        if self.corpus is not None and self.corpus not in BUILTIN_CORPORA:
            message = unknown("corpus", self.corpus, BUILTIN_CORPORA)
            raise ValueError(f"{message}. For your own files use `train` and `test`.")
        if taken := sorted(self.external.keys() & {*SPLITS, "all"}):
            raise ValueError(f"an external set cannot be named {taken[0]!r}")
        known = (*SPLITS, *self.external, "all")
        if strangers := [split for split in self.max_documents if split not in known]:
            raise ValueError(f"max_documents: {unknown('split', strangers[0], known)}")
        return self

    @property
    def has_training_set(self) -> bool:
        return bool(self.corpus or self.train)

    def definitions(self, labels: Iterable[str]) -> dict[str, str | None]:
        """The study's own, or else those of its built-in corpus, which follow `rename`."""
        written = DEFINITIONS.get(self.corpus or "", {}).items()
        found = {}
        for label in labels:
            ours = {text: old for old, text in written if self.rename.get(old, old) == label}
            if (own := (self.labels or {}).get(label)) is None and len(ours) > 1:
                raise SpanrefError(
                    f"`rename` gives the label {label!r} the definitions of both "
                    f"{' and '.join([*ours.values()][:2])}. Give it one of its own under `labels`."
                )
            found[label] = next(iter(ours), None) if own is None else own
        return found

    def most(self, split: str) -> int | None:
        return self.max_documents.get(split, self.max_documents.get("all"))

    def protocol_of(self, split: str) -> Protocol:
        return self.external.get(split, self).protocol

    def chosen_for_gaps(self, split: str) -> Discontinuous:
        """The policy of the file that the split is read from."""
        own = self.development if split == "development" else None
        is_tested = split == "test" or split in self.external
        file = self.external.get(split, self).test if is_tested else self.train
        file = own if isinstance(own, CorpusFile) else file
        return file.discontinuous if file else "keep"

    def is_restricted(self, split: str) -> bool:
        """A model can repeat what it was shown, so a restricted task restricts all its splits."""
        sources = (self, self.external.get(split, self))
        return any(source.restricted or source.corpus == CARMEN for source in sources)

    def training_side(self) -> list[object]:
        """The settings that decide what a model learns from."""
        held_out = [self.development, self.confirmation, self.split_seed]
        labels = [self.labels, self.rename]
        side = [self.corpus, self.train, labels, held_out, self.most("train"), self.window]
        return [*side, *self.later_settings().items()]

    def scored_side(self, split: str) -> list[object]:
        """The further settings that decide its queries on `split`, and their limit."""
        source = self.external.get(split, self)
        return [
            source.corpus,
            source.test,
            source.rename,
            self.most(split),
            self.most("development"),
            *source.later_settings().items(),
        ]
