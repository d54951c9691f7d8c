"""Corpora and predictions from a file or folder of any form."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from .errors import SpanrefError, listing, log
from .files import read_texts
from .labels import plain_label
from .model import Document, Span, labels_of
from .parsing.annotations import Source, checked
from .parsing.form import form_of
from .parsing.hugging_face import options_taken
from .parsing.idle_options import refuse_idle_options
from .parsing.input_file import InputFile, Purpose
from .parsing.layout import Discontinuous, Layout
from .parsing.limits import check_size
from .parsing.names import restored
from .parsing.offsets import in_characters
from .parsing.tokens import move_to_texts
from .parsing.word_edges import diagnosis, warn_of_odd_edges


class Predictions(NamedTuple):
    """One run's predicted spans. `tagging` says how tags were read, if the file had any."""

    spans: dict[str, list[Span]]
    tagging: dict[str, str | int]


class ReadCorpus(NamedTuple):
    """A corpus, and how it was read.

    `how` has the form, columns, scheme and what was left out. `options` had an effect.
    """

    documents: list[Document]
    how: dict[str, Any]
    options: frozenset[str]


def read_corpus(
    path: str | Path,
    texts: str | Path | None = None,
    *,
    discontinuous: Discontinuous = "cover",
    layout: Layout | None = None,
) -> list[Document]:
    """Read a file or folder of any form. A table of spans comes with its folder of `texts`.

    Every span is checked against the text, and against its recorded mention if it has one.
    """
    return read_and_describe(Path(path), texts, discontinuous, layout or Layout()).documents


def read_and_describe(
    path: Path,
    texts: str | Path | None,
    discontinuous: Discontinuous,
    layout: Layout,
    purpose: Purpose = "corpus",
) -> ReadCorpus:
    known = read_texts(Path(texts)) if texts is not None else {}
    file = InputFile(path, layout, purpose, known, discontinuous)
    form, source = _read_source(file)
    if not source.texts or None in source.texts.values():
        source.options.add("texts")
    source = _with_known_ids(source, known)
    known = known | {name: text for name, text in source.texts.items() if text is not None}
    if missing := [name for name in source.texts if name not in known]:
        advice = f"give the folder of .txt files with {file.flag('texts')}, or a field with "
        advice = f"not in {texts}" if texts else f"{advice}--field text=NAME"
        raise SpanrefError(f"{path}: no text for {listing(missing)} ({advice})")
    if not known:
        raise SpanrefError(f"{path}: no documents")
    source = in_characters(source, known, file)
    policy = None if discontinuous == "cover" else discontinuous
    refuse_idle_options(file, [(path, form)], source.options, texts=texts, discontinuous=policy)
    documents = renamed(documents_of(source, known, file), layout.rename, path)
    _warn_of_like_labels(labels_of(documents), path)
    left_out = {kind: len(places) for kind, places in source.left_out.items()} | dict(
        +source.skipped
    )
    how = {"form": form, "columns": source.columns, **source.tagging, "left_out": left_out}
    return ReadCorpus(documents, how, frozenset(source.options))


def _warn_of_like_labels(labels: Sequence[str], path: Path) -> None:
    spellings = defaultdict(list)
    for label in labels:
        spellings[plain_label(label)].append(label)
    for alike in (alike for alike in spellings.values() if len(alike) > 1):
        log.warning(
            f"{path}: {listing(map(ascii, alike))} are different labels, unless you rename them"
        )


def documents_of(source: Source, texts: dict[str, str], file: InputFile) -> list[Document]:
    spans = _checked_spans(source, texts, file)
    documents = [
        Document(name, text, tuple(spans[name]), source.tokens.get(name))
        for name, text in texts.items()
    ]
    for document in documents:
        check_size(document, file.path)
    return documents


def renamed(corpus: list[Document], names: Mapping[str, str], place: object) -> list[Document]:
    """Spans that become the same count once."""
    if not names or not corpus:
        return corpus
    if idle := [label for label in names if label not in labels_of(corpus)]:
        log.warning(f"{place}: no span to rename is labelled {listing(idle)}")
    return [replace(document, spans=_relabelled(document.spans, names)) for document in corpus]


def _relabelled(spans: Sequence[Span], names: Mapping[str, str]) -> tuple[Span, ...]:
    first: dict[Span, Span] = {}
    pairs = [(old._replace(label=names.get(old.label, old.label)), old) for old in spans]
    return tuple(new for new, old in pairs if first.setdefault(new, old) == old)


def read_predictions(
    path: str | Path,
    corpus: list[Document],
    *,
    ignore_unknown: bool = False,
    layout: Layout | None = None,
) -> Predictions:
    """Predicted spans for each document of `corpus`, checked against its text."""
    return read_runs([path], corpus, ignore_unknown=ignore_unknown, layout=layout)[0]


def read_runs(
    paths: Sequence[str | Path],
    corpus: list[Document],
    *,
    ignore_unknown: bool = False,
    layout: Layout | None = None,
) -> list[Predictions]:
    """The predictions in each file. An option must have an effect on at least one of them."""
    texts, layout = {document.id: document.text for document in corpus}, layout or Layout()
    runs, forms, used = [], [], set[str]()
    for path in map(Path, paths):
        file = InputFile(path, layout, "predictions", texts)
        form, source = _read_source(file)
        source = in_characters(_paired(source, texts, path, ignore_unknown), texts, file)
        spans = _checked_spans(source, texts, file)
        if layout.rename:
            spans = {name: [*_relabelled(spans[name], layout.rename)] for name in spans}
        inherits_column = source.has_other_tags and "tag_column" in layout.shared
        if inherits_column and all({*spans[gold.id]} == {*gold.spans} for gold in corpus):
            log.warning(
                f"{path}: column {source.columns['tags']} equals the gold. If another holds the "
                f"predictions, name it with {file.flag('tag_column')}."
            )
        runs.append(Predictions(spans, source.tagging))
        forms.append((path, form))
        used |= source.options
    if forms:
        refuse_idle_options(InputFile(forms[0][0], layout, "predictions"), forms, used)
    return runs


def _paired(source: Source, texts: dict[str, str], path: Path, ignore_unknown: bool) -> Source:
    """The predictions under the corpus's ids, and on its texts."""
    if not source.numbered:
        source = _with_known_ids(source, texts)
    # Its documents are known only by their position, so one missing would shift the rest.
    elif len(source.texts) != len(texts):
        raise SpanrefError(
            f"{path}: {len(source.texts)} documents, but the corpus has {len(texts)}"
        )
    elif source.texts.keys() != texts.keys():
        source = source.with_ids(dict(zip(source.texts, texts, strict=True)))
    if strangers := [name for name in source.texts if name not in texts]:
        message = f"{path}: predictions for documents not in the corpus: {listing(strangers)}"
        if not ignore_unknown or len(strangers) == len(source.texts):
            raise SpanrefError(message)
        log.warning(f"{message}. They are ignored.")
    if source.in_characters:
        move_to_texts(source, texts)
    for name, text in source.texts.items():
        if text is not None and text != texts.get(name, text):
            raise SpanrefError(f"{path}: the text of {name!r} differs from the corpus's")
    return source


def _read_source(file: InputFile) -> tuple[str, Source]:
    """The name of the file's form, and what that reads."""
    path, layout = file.path, file.layout
    if not (file.is_dataset or path.exists()):
        raise SpanrefError(f"{path}: no such file or folder")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods") and layout.form is None:
        raise SpanrefError(f"{path}: save this sheet as CSV in UTF-8")
    form = form_of(file)
    found = form.read(file)
    source = found if isinstance(found, Source) else Source.of(found, str(path))
    if file.is_dataset:
        source.options |= options_taken(path, layout)
    if layout.rename and any(item.span.label in layout.rename for item in source.annotations):
        source.options.add("rename")
    for kind, places in source.left_out.items():
        plural, _, rest = kind.partition(" ")
        noun = plural.removesuffix("s") if len(places) == 1 else plural
        where = listing(dict.fromkeys(place.removeprefix(f"{path}, ") for place in places), 5)
        log.warning(f"{path}: left out {len(places)} {noun} {rest}: {where}")
    return form.name, source


def _with_known_ids(source: Source, known: Collection[str]) -> Source:
    names = restored(source.texts, known) if known else {}
    return source.with_ids(names) if names else source


def _checked_spans(source: Source, texts: dict[str, str], file: InputFile) -> dict[str, list[Span]]:
    annotations = [item for item in source.annotations if item.document_id in texts]
    flag, spans = file.flag("offsets"), {name: list[Span]() for name in texts}
    # Without a recorded mention, word edges are the only sign of offsets made for another text.
    unproven = [] if source.in_characters else [a for a in annotations if a.mention is None]
    cause = diagnosis(unproven, texts, flag)
    for annotation in annotations:
        name = annotation.document_id
        try:
            spans[name].append(checked(annotation, texts[name], flag))
        except SpanrefError as error:
            if cause and annotation.mention is None:
                raise SpanrefError(f"{error}\n{cause}") from None
            raise
    if cause:
        log.warning(f"offsets may be shifted: {cause}")
    else:
        warn_of_odd_edges(unproven, texts)
    return spans
