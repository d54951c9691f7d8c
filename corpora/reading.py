"""A corpus from a file or folder of any form."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from .errors import QuotingError, SpanrefError, listing, log
from .files import read_texts
from .labels import Renaming, plain_label
from .model import (
    Discontinuous,
    Document,
    Span,
    distinct_spans,
    labels_of,
    under_policy,
    without_cycle_collection,
)
from .parsing.annotations import Annotation, Source, checked
from .parsing.confidences import check_confidences
from .parsing.discontinuous import whole_spans
from .parsing.form import source_in
from .parsing.hugging_face import options_taken
from .parsing.idle_options import refuse_idle_options
from .parsing.input_file import InputFile, Purpose
from .parsing.layout import Layout
from .parsing.limits import check_size
from .parsing.names import restored
from .parsing.offsets import in_characters
from .parsing.word_edges import diagnosis, warn_of_odd_edges

_TO_TRUST = "If the offsets are right, add --trust-offsets (`trust_offsets` in a study)."
_EFFECT = {
    "cover": "each became one span from its first to its last character",
    "fragments": "each fragment became a span",
    "drop": "they were left out",
}


class ReadCorpus(NamedTuple):
    """A corpus, and how it was read.

    `how` has the form, columns, scheme and what was left out. `options` had an effect.
    """

    documents: list[Document]
    how: dict[str, Any]
    options: frozenset[str]
    renaming: Renaming


def read_corpus(
    path: str | Path,
    texts: str | Path | None = None,
    *,
    discontinuous: Discontinuous | None = None,
    layout: Layout | None = None,
) -> list[Document]:
    """Read a file or folder of any form. A table of spans comes with its folder of `texts`.

    Every span is checked against the text, and against its recorded mention if it has one.
    """
    layout = layout or Layout()
    layout = replace(layout, discontinuous=discontinuous or layout.discontinuous)
    return read_and_describe(Path(path), texts, layout).documents


@without_cycle_collection()
def read_and_describe(
    path: Path,
    texts: str | Path | None,
    layout: Layout,
    purpose: Purpose = "corpus",
) -> ReadCorpus:
    known = read_texts(Path(texts)) if texts is not None else {}
    file = InputFile(path, layout, purpose, known)
    form, source = read_source(file)
    if not source.texts or None in source.texts.values():
        source.options.add("texts")
    source = with_known_ids(source, known)
    known = known | {name: text for name, text in source.texts.items() if text is not None}
    if missing := [name for name in source.texts if name not in known]:
        advice = f"give the folder of .txt files with {file.flag('texts')}, or a field with "
        advice = f"not in {texts}" if texts else f"{advice}--field text=NAME"
        raise SpanrefError(f"{path}: no text for {listing(missing)} ({advice})")
    if not known:
        raise SpanrefError(f"{path}: no documents")
    source = in_characters(source, known, file)
    refuse_idle_options(file, [(path, form)], source.options, texts=texts)
    as_written = documents_of(source, known, file)
    documents = renamed(as_written, layout.rename, path)
    _warn_of_like_labels(labels_of(documents), path)
    left_out = {kind: len(places) for kind, places in source.left_out.items()} | dict(
        +source.skipped
    )
    how = {"form": form, "columns": source.columns, **source.tagging, "left_out": left_out}
    return ReadCorpus(
        documents, how, frozenset(source.options), Renaming(layout.rename, labels_of(as_written))
    )


def _warn_of_like_labels(labels: Sequence[str], path: Path) -> None:
    spellings = defaultdict(list)
    for label in labels:
        spellings[plain_label(label)].append(label)
    for alike in (alike for alike in spellings.values() if len(alike) > 1):
        log.warning(
            f"{path}: {listing(map(ascii, alike))} are different labels, unless you rename them"
        )


def documents_of(source: Source, texts: dict[str, str], file: InputFile) -> list[Document]:
    spans = checked_spans(source, texts, file)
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
    return [replace(document, spans=relabelled(document.spans, names)) for document in corpus]


def relabelled(spans: Sequence[Span], names: Mapping[str, str]) -> tuple[Span, ...]:
    first: dict[Span, Span] = {}
    pairs = [(old.labelled(names.get(old.label, old.label)), old) for old in spans]
    surest = {span: span for span in distinct_spans(new for new, _ in pairs)}
    return tuple(surest[new] for new, old in pairs if first.setdefault(new, old) == old)


def read_source(file: InputFile) -> tuple[str, Source]:
    """The name of the file's form, and what that reads."""
    path, layout = file.path, file.layout
    if not (file.is_dataset or path.exists()):
        raise SpanrefError(f"{path}: no such file or folder")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods") and layout.form is None:
        raise SpanrefError(f"{path}: save this sheet as CSV in UTF-8")
    form, source = source_in(file)
    check_confidences(source, file)
    if file.is_dataset:
        source.options |= options_taken(path, layout)
    if layout.rename and any(item.span.label in layout.rename for item in source.annotations):
        source.options.add("rename")
    # Stored studies have `cover` beside every file, since it was the default.
    if layout.discontinuous == "cover" or any(item.whole for item in source.annotations):
        source.options.add("discontinuous")
    if not source.in_characters:
        source.options.add("trust_offsets")
    for kind, places in source.left_out.items():
        plural, _, rest = kind.partition(" ")
        noun = plural.removesuffix("s") if len(places) == 1 else plural
        where = listing(dict.fromkeys(place.removeprefix(f"{path}, ") for place in places), 5)
        log.warning(f"{path}: left out {len(places)} {noun} {rest}: {where}")
    return form, source


def with_known_ids(source: Source, known: Collection[str]) -> Source:
    names = restored(source.texts, known) if known else {}
    return source.with_ids(names) if names else source


def checked_spans(source: Source, texts: dict[str, str], file: InputFile) -> dict[str, list[Span]]:
    annotations = [item for item in source.annotations if item.document_id in texts]
    flag, own = file.flag("offsets"), {name: list[Annotation]() for name in texts}
    # Without a recorded mention, word edges are the only sign of offsets made for another text.
    is_known = source.in_characters or file.layout.trust_offsets
    unproven = [] if is_known else [a for a in annotations if a.mention is None]
    shifted = diagnosis(unproven, texts, flag)
    misquoted: list[QuotingError] = []
    for annotation in annotations:
        name = annotation.document_id
        try:
            checked(annotation, texts[name], flag)
        except QuotingError as error:
            misquoted.append(error)
        except SpanrefError as error:
            if shifted and annotation.mention is None:
                raise SpanrefError(f"{error}\n{shifted.cause}") from None
            raise
        own[name].append(annotation)
    if misquoted:
        _refuse_unless_trusted(misquoted, len(annotations), file)
    if shifted and shifted.is_sure:
        raise SpanrefError(f"{file.path}: its offsets look shifted: {shifted.cause} {_TO_TRUST}")
    if shifted:
        log.warning(f"offsets may be shifted: {shifted.cause}")
    else:
        warn_of_odd_edges(unproven, texts)
    spans = {name: [*whole_spans(items, texts[name])] for name, items in own.items()}
    return _under_its_policy(spans, file)


def _under_its_policy(spans: dict[str, list[Span]], file: InputFile) -> dict[str, list[Span]]:
    if (policy := file.layout.discontinuous) == "keep":
        return spans
    if count := sum(span.has_gaps for own in spans.values() for span in own):
        log.warning(
            f"{file.path}: {count} discontinuous spans; under the policy {policy!r} "
            + _EFFECT[policy]
        )
    return {name: under_policy(own, policy) for name, own in spans.items()}


def _refuse_unless_trusted(misquoted: Sequence[QuotingError], spans: int, file: InputFile) -> None:
    count = f"{len(misquoted)} of {spans} recorded mentions differ from their text"
    if file.layout.trust_offsets:
        log.warning(f"{file.path}: {count}, and their offsets were trusted.")
        return
    advice = f"\n{count}. {_TO_TRUST}"
    raise QuotingError(f"{misquoted[0]}{advice}", f"{misquoted[0].discreet}{advice}")
