"""Corpora and predictions from any supported file or folder."""

import logging
from pathlib import Path

from .annotations import Source, checked, looks_shifted
from .brat import Discontinuous, read_brat, read_texts
from .conll import Conll, looks_like_conll, read_conll
from .errors import SpanrefError, listing
from .jsonl import read_jsonl
from .model import Document, Span
from .table import has_header, read_table

log = logging.getLogger("spanref")

_JSON_LINES = (".jsonl", ".ndjson", ".json")


def read_corpus(
    path: str | Path,
    texts: str | Path | None = None,
    *,
    discontinuous: Discontinuous = "cover",
    conll: Conll | None = None,
) -> list[Document]:
    """Read JSON Lines, a brat folder, CoNLL, or an annotation TSV with its folder of `texts`.

    Every span is checked against the text, and against its recorded mention if it has one.
    """
    path = Path(path)
    known = read_texts(Path(texts)) if texts is not None else {}
    source = _read_source(path, known, discontinuous, conll)
    known |= {name: text for name, text in source.texts.items() if text is not None}
    if missing := [name for name in source.texts if name not in known]:
        advice = f"not in {texts}" if texts else "give the folder of .txt files with --texts"
        raise SpanrefError(f"{path}: no text for {listing(missing)} ({advice})")
    if not known:
        raise SpanrefError(f"{path}: no documents")
    return documents_of(source, known)


def documents_of(source: Source, texts: dict[str, str]) -> list[Document]:
    spans = _checked_spans(source, texts)
    return [
        Document(name, text, tuple(spans[name]), source.tokens.get(name))
        for name, text in texts.items()
    ]


def is_conll(path: Path) -> bool:
    """CoNLL files have no fixed suffix, and some end in .tsv."""
    if not path.is_file() or path.suffix.lower() in _JSON_LINES:
        return False
    return path.suffix.lower() != ".tsv" or (not has_header(path) and looks_like_conll(path))


def tagging_of(path: Path, conll: Conll) -> dict[str, str | int]:
    """The convention under which a CoNLL file is read, and its illegal transitions."""
    return read_conll(path, conll).tagging if is_conll(path) else {}


def read_predictions(
    path: str | Path,
    corpus: list[Document],
    *,
    ignore_unknown: bool = False,
    conll: Conll | None = None,
) -> dict[str, list[Span]]:
    """Predicted spans for each document of `corpus`, checked against its text."""
    texts = {document.id: document.text for document in corpus}
    source = _read_source(Path(path), texts, "cover", conll)
    # Its documents are known only by their position, so one missing would shift the rest.
    if source.tagging and len(source.texts) != len(texts):
        raise SpanrefError(
            f"{path}: {len(source.texts)} documents, but the corpus has {len(texts)}"
        )
    if strangers := [name for name in source.texts if name not in texts]:
        message = f"{path}: predictions for documents not in the corpus: {listing(strangers)}"
        if not ignore_unknown or len(strangers) == len(source.texts):
            raise SpanrefError(message)
        log.warning(f"{message}. They are ignored.")
    for name, text in source.texts.items():
        if text is not None and text != texts.get(name, text):
            raise SpanrefError(f"{path}: the text of {name!r} differs from the corpus's")
    return _checked_spans(source, texts)


def _read_source(
    path: Path, texts: dict[str, str], discontinuous: Discontinuous, conll: Conll | None
) -> Source:
    if not path.exists():
        raise SpanrefError(f"{path}: no such file or folder")
    if path.is_dir():
        return read_brat(path, texts, discontinuous)
    if is_conll(path):
        return read_conll(path, conll or Conll())
    return read_jsonl(path) if path.suffix.lower() in _JSON_LINES else read_table(path)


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
            "spans that start or end in white space or inside an accented letter, so their "
            f"offsets may be shifted: {listing(suspects, 3)}"
        )
    return spans
