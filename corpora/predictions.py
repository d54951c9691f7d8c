"""A system's predicted spans from a file or folder of any form, checked against their corpus."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from .errors import QuotingError, SpanrefError, listing, log
from .model import Document, Span, without_cycle_collection
from .parsing.annotations import Source
from .parsing.idle_options import refuse_idle_options
from .parsing.input_file import InputFile
from .parsing.layout import Layout
from .parsing.offsets import in_characters
from .parsing.tokens import move_to_texts
from .reading import checked_spans, read_source, relabelled, with_known_ids

# Fewer missing documents, or a run of them that is likelier than this, can be a tagger's misses.
_FEWEST_MISSING, _BY_CHANCE = 5, 1e-3
_SHARE_OF_A_REFERENCE = 0.99


class Predictions(NamedTuple):
    """One run's predicted spans. `tagging` says how tags were read, if the file had any."""

    spans: dict[str, list[Span]]
    tagging: dict[str, str | int]


def read_predictions(
    path: str | Path,
    corpus: Sequence[Document],
    *,
    ignore_unknown: bool = False,
    layout: Layout | None = None,
    whole: bool = False,
) -> Predictions:
    """Predicted spans for each document of `corpus`, checked against its text."""
    return read_runs([path], corpus, ignore_unknown=ignore_unknown, layout=layout, whole=whole)[0]


@without_cycle_collection()
def read_runs(
    paths: Sequence[str | Path],
    corpus: Sequence[Document],
    *,
    ignore_unknown: bool = False,
    layout: Layout | None = None,
    whole: bool = False,
) -> list[Predictions]:
    """The predictions in each file. An option must have an effect on at least one of them.

    If they must be `whole`, a form that can list a document with no span has to list them all.
    """
    texts, layout = {document.id: document.text for document in corpus}, layout or Layout()
    runs, forms, used = [], [], {"partial", "discontinuous"}
    for path in map(Path, paths):
        file = InputFile(path, layout, "predictions", texts, corpus=corpus)
        form, source = read_source(file)
        source = in_characters(_paired(source, texts, path, ignore_unknown), texts, file)
        spans = checked_spans(source, texts, file)
        found = {item.span.label for item in source.annotations}
        if names := layout.inherited.for_file(found, layout.rename):
            spans = {name: [*relabelled(spans[name], names)] for name in spans}
        _check_no_reference(source, spans, file)
        if not layout.partial:
            _check_none_is_lost(source, file, whole)
        runs.append(Predictions(spans, source.tagging))
        forms.append((path, form))
        used |= source.options
    if forms:
        refuse_idle_options(InputFile(forms[0][0], layout, "predictions"), forms, used)
    return runs


def _paired(source: Source, texts: dict[str, str], path: Path, ignore_unknown: bool) -> Source:
    """The predictions under the corpus's ids, and on its texts."""
    if not source.numbered:
        source = with_known_ids(source, texts)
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
            raise _other_text(source, name, texts[name], path)
    return source


def _other_text(source: Source, name: str, expected: str, path: Path) -> QuotingError:
    text = source.texts[name] or ""
    words = [text[start:end] for start, end in source.tokens.get(name, ())] or text.split()
    at, rest = 0, expected.lstrip()
    while at < len(words) and rest.startswith(word := words[at].strip()):
        at, rest = at + 1, rest[len(word) :].lstrip()
    if not rest and at == len(words):
        message = f"{path}: the text of {name!r} differs from the corpus's in its white space"
        return QuotingError(message, message)
    place = str(path)
    if lines := source.token_lines.get(name):
        place += f", line {lines[at] if at < len(lines) else lines[-1] + 1}"
    opening = f"{place}: the text of {name!r} differs from the corpus's at token {at + 1}"
    ours, theirs = (repr(own[0][:40]) if own else "no more" for own in (words[at:], rest.split()))
    remedy = "Tag the corpus's own tokens, as they are written."
    if at == len(words):
        remedy = "If the tagger cut a long text, raise its maximum length, or tag the rest O."
    quoted = f"it has {ours} where the corpus has {theirs}"
    return QuotingError(f"{opening}: {quoted}. {remedy}", f"{opening}. {remedy}")


def _check_no_reference(source: Source, spans: Mapping[str, list[Span]], file: InputFile) -> None:
    """Refuses spans that are the gold, where the file has another layer that may be predicted."""
    if not (rivals := source.rivals):
        return
    labels = {span.label for document in file.corpus for span in document.spans}
    gold = {(d.id, span) for d in file.corpus if d.id in source.texts for span in d.spans}
    read = {(name, span) for name, own in spans.items() for span in own if span.label in labels}
    if gold and len(gold & read) >= _SHARE_OF_A_REFERENCE * len(gold | read):
        raise SpanrefError(
            f"{file.path}: what was read equals the gold, and the predictions may be in "
            f"{listing(rivals)}. Name the one to score with {next(iter(rivals.values()))}."
        )


def _check_none_is_lost(source: Source, file: InputFile, whole: bool) -> None:
    """A document that a file does not mention has no span, unless the file looks incomplete."""
    annotated = [document.id for document in file.corpus if document.spans]
    missing = [name for name in annotated if name not in source.texts]
    if not missing or (source.has_only_spans and not source.texts):
        return
    lists_empty_ones = len({item.document_id for item in source.annotations}) < len(source.texts)
    could_list_them = lists_empty_ones or not source.has_only_spans
    if (whole and could_list_them) or (
        len(missing) >= _FEWEST_MISSING
        and (
            lists_empty_ones
            or any(_has_a_gap(ids, source) for ids in (annotated, sorted(annotated)))
        )
    ):
        count = sum(document.id not in source.texts for document in file.corpus)
        raise SpanrefError(
            f"{file.path}: it lacks {count} of the corpus's {len(file.corpus)} documents "
            f"({listing(missing, 3)}), so it may have been cut short. If the system found nothing "
            "in them, add --partial (`partial: true` beside its `path` in a study)."
        )


def _has_a_gap(ids: Sequence[str], source: Source) -> bool:
    """Whether more are missing in a row than those that are missing elsewhere can explain."""
    runs = [
        len([*own]) for is_there, own in groupby(ids, source.texts.__contains__) if not is_there
    ]
    longest = max(runs)
    share = (sum(runs) - longest + 1) / (len(ids) - longest + 2)
    return len(ids) * share**longest < _BY_CHANCE
