"""Corpora and predictions from any supported file or folder."""

import logging
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from .annotations import Source, checked, looks_shifted
from .brat import Discontinuous, read_brat, read_texts
from .conll import looks_like_conll, read_conll
from .errors import SpanrefError, listing
from .files import JSON_SUFFIXES, read_records
from .hugging_face import is_dataset, read_rows
from .label_studio import without_label_studio
from .layout import Layout
from .limits import check_size
from .model import Document, Span, labels_of
from .names import restored
from .offsets import from_utf16, refuse_if_units_matter
from .records import read_documents
from .table import has_header, read_table

log = logging.getLogger("spanref")


class Predictions(NamedTuple):
    """`tagging` says how tags were read, if the file had any."""

    spans: dict[str, list[Span]]
    tagging: dict[str, str | int]


def read_corpus(
    path: str | Path,
    texts: str | Path | None = None,
    *,
    discontinuous: Discontinuous = "cover",
    layout: Layout | None = None,
) -> list[Document]:
    """Read JSON, a dataset, a brat folder, CoNLL, or a table of spans with its folder of `texts`.

    Every span is checked against the text, and against its recorded mention if it has one.
    """
    return read_tagged_corpus(Path(path), texts, discontinuous, layout or Layout())[0]


def read_tagged_corpus(
    path: Path,
    texts: str | Path | None,
    discontinuous: Discontinuous,
    layout: Layout,
    option: str = "--texts",
) -> tuple[list[Document], dict[str, str | int]]:
    """Also says how its tags were read. Errors call `texts` by the name `option`."""
    known = read_texts(Path(texts)) if texts is not None else {}
    source = _with_known_ids(_read_source(path, known, discontinuous, layout), known)
    known |= {name: text for name, text in source.texts.items() if text is not None}
    if missing := [name for name in source.texts if name not in known]:
        advice = f"give the folder of .txt files with {option}, or a field with --field text=NAME"
        raise SpanrefError(
            f"{path}: no text for {listing(missing)} ({f'not in {texts}' if texts else advice})"
        )
    if not known:
        raise SpanrefError(f"{path}: no documents")
    documents = documents_of(_in_characters(source, known, layout), known, path)
    documents = renamed(documents, layout.rename, path)
    _warn_of_like_labels(labels_of(documents), path)
    return documents, source.tagging


def _warn_of_like_labels(labels: Sequence[str], path: Path) -> None:
    spellings = defaultdict(list)
    for label in labels:
        spellings[unicodedata.normalize("NFKC", label).casefold().strip(" .")].append(label)
    for own in (own for own in spellings.values() if len(own) > 1):
        log.warning(
            f"{path}: {listing(map(ascii, own))} are different labels, unless you rename them"
        )


def documents_of(source: Source, texts: dict[str, str], path: Path) -> list[Document]:
    spans = _checked_spans(source, texts)
    documents = [
        Document(name, text, tuple(spans[name]), source.tokens.get(name))
        for name, text in texts.items()
    ]
    for document in documents:
        check_size(document, path)
    return documents


def renamed(corpus: list[Document], names: Mapping[str, str], place: object) -> list[Document]:
    """Spans that become the same count once."""
    if not names or not corpus:
        return corpus
    if idle := [label for label in names if label not in labels_of(corpus)]:
        log.warning(f"{place}: no span to rename is labelled {listing(idle)}")

    def spans(own: Sequence[Span]) -> tuple[Span, ...]:
        first: dict[Span, Span] = {}
        pairs = [(old._replace(label=names.get(old.label, old.label)), old) for old in own]
        return tuple(new for new, old in pairs if first.setdefault(new, old) == old)

    return [replace(document, spans=spans(document.spans)) for document in corpus]


def read_predictions(
    path: str | Path,
    corpus: list[Document],
    *,
    ignore_unknown: bool = False,
    layout: Layout | None = None,
) -> Predictions:
    """Predicted spans for each document of `corpus`, checked against its text."""
    texts, layout = {document.id: document.text for document in corpus}, layout or Layout()
    source = _read_source(Path(path), texts, "cover", layout, predicted=True)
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
    for name, text in source.texts.items():
        if text is not None and text != texts.get(name, text):
            raise SpanrefError(f"{path}: the text of {name!r} differs from the corpus's")
    return Predictions(_checked_spans(_in_characters(source, texts, layout), texts), source.tagging)


def _read_source(
    path: Path,
    texts: dict[str, str],
    discontinuous: Discontinuous,
    layout: Layout,
    predicted: bool = False,
) -> Source:
    suffix = path.suffix.lower()
    if is_dataset(path):
        return read_documents(read_rows(path, layout), layout, path)
    if not path.exists():
        raise SpanrefError(f"{path}: no such file or folder")
    if path.is_dir():
        return read_brat(path, texts, discontinuous)
    if suffix in JSON_SUFFIXES:
        records = without_label_studio([*read_records(path)], path, predicted=predicted)
        return read_documents(records, layout, path)
    if suffix in (".xlsx", ".xls", ".ods"):
        raise SpanrefError(f"{path}: save this sheet as CSV in UTF-8")
    # CoNLL files have no fixed suffix, and some end in .tsv.
    if has_header(path, layout) or (suffix in (".csv", ".tsv") and not looks_like_conll(path)):
        return read_table(path, layout)
    return read_conll(path, layout)


def _with_known_ids(source: Source, known: Collection[str]) -> Source:
    return source.with_ids(names) if (names := restored(source.texts, known)) else source


def _in_characters(source: Source, texts: dict[str, str], layout: Layout) -> Source:
    if source.in_characters:
        return source
    if layout.offsets in ("tokens", "tokens-inclusive") and source.annotations:
        raise SpanrefError(f"{source.annotations[0].place}: there are no tokens to count")
    if layout.offsets == "utf-16":
        return replace(source, annotations=from_utf16(source.annotations, texts))
    if layout.offsets is None and source.foreign:
        refuse_if_units_matter(source.annotations, texts)
    return source


def _checked_spans(source: Source, texts: dict[str, str]) -> dict[str, list[Span]]:
    spans: dict[str, list[Span]] = {name: [] for name in texts}
    for annotation in source.annotations:
        if annotation.document_id in texts:
            spans[annotation.document_id].append(checked(annotation, texts[annotation.document_id]))
    # Without a recorded mention, this is the only sign of offsets made for another text.
    if suspects := [
        f"{item.place} ({item.span.start}-{item.span.end})"
        for item in source.annotations
        if item.mention is None
        and item.document_id in texts
        and looks_shifted(item.span, texts[item.document_id])
    ]:
        log.warning(
            "spans with an edge in white space, or out of step with decomposed accents, so their "
            f"offsets may be shifted: {listing(suspects, 3)}"
        )
    return spans
