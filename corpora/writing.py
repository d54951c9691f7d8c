"""A corpus in each form that spanref writes, with a count of what that form cannot express."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Literal, NamedTuple

from .builtin.named import SHARED_TASKS
from .forms.brat import as_brat
from .forms.conll import as_conll
from .forms.label_studio import as_label_studio
from .jsonl import as_jsonl
from .model import Document, Span, gap_policy, under_policy
from .parsing.sheets import as_sheet
from .text.sentences import WITH_GAPS
from .text.tags import Scheme

Target = Literal[
    "jsonl",
    "brat",
    "conll",
    "label-studio",
    "csv",
    "tsv",
    "offsets",
    "distemist",
    "medprocner",
    "symptemist",
]
BY_SUFFIX: dict[str, Target] = {
    "": "brat",
    ".jsonl": "jsonl",
    ".conll": "conll",
    ".json": "label-studio",
    ".csv": "csv",
    ".tsv": "tsv",
}

_HEADER = ("filename", "ann_id", "label", "start_span", "end_span", "text")
_DISTEMIST_HEADER = ("filename", "mark", "label", "off0", "off1", "span")
_BREAKS = re.compile("[\t\r\n]")


class Written(NamedTuple):
    """A corpus in the form that it is saved in.

    `content` is a file's, or a folder's by file name. `lost` counts spans by cause.
    """

    content: str | dict[str, str]
    lost: dict[str, int]
    note: str = ""


def written(
    corpus: Sequence[Document], target: Target, scheme: Scheme, *, predicted: bool
) -> Written:
    found = _written(corpus, target, scheme, predicted)
    if target in ("brat", "conll", *SHARED_TASKS) and _has_confidences(corpus):
        notes = filter(None, [found.note, "it has no place for the spans' confidences"])
        return found._replace(note="; ".join(notes))
    return found


def _written(
    corpus: Sequence[Document], target: Target, scheme: Scheme, predicted: bool
) -> Written:
    if target == "jsonl":
        return Written(as_jsonl(corpus, readable=True), {})
    if target == "label-studio":
        corpus, lost = _without_gaps(corpus)
        return Written(as_label_studio(corpus, predicted=predicted), dict(lost))
    if target == "brat":
        return Written(as_brat(corpus), {})
    if target == "conll":
        return Written(*as_conll(corpus, scheme), "CoNLL keeps neither ids nor spacing")
    if target == "offsets":
        return Written(_offsets(corpus), {}, "it holds no text")
    return _table(corpus, target)


def _without_gaps(corpus: Sequence[Document]) -> tuple[list[Document], Counter[str]]:
    kept = [replace(d, spans=tuple(under_policy(d.spans, "drop"))) for d in corpus]
    return kept, Counter(WITH_GAPS for d in corpus for span in d.spans if span.has_gaps)


def _ranges(span: Span) -> str:
    return ";".join(f"{start}-{end}" for start, end in span.fragments) if span.has_gaps else ""


def _has_confidences(corpus: Sequence[Document]) -> bool:
    return any(span.confidence is not None for document in corpus for span in document.spans)


def _further_columns(corpus: Sequence[Document]) -> Mapping[str, Callable[[Span], object]]:
    """Those that only some corpora need."""
    gaps = {"fragments": _ranges} if gap_policy(corpus) else {}
    return gaps | ({"confidence": attrgetter("confidence")} if _has_confidences(corpus) else {})


def _offsets(corpus: Sequence[Document]) -> str:
    """A document with no span has a row too, so that the file shows which ones it covers."""
    further = _further_columns(corpus)
    rows: list[tuple[object, ...]] = [("id", "start", "end", "label", *further)]
    for document in corpus:
        own = [(*span, *(cell(span) for cell in further.values())) for span in document.spans]
        rows += [(document.id, *row) for row in own or [("",) * (3 + len(further))]]
    return as_sheet(rows, "\t")


def _table(corpus: Sequence[Document], target: Target) -> Written:
    task, rows, lost = SHARED_TASKS.get(target), [], Counter[str]()
    if task:
        corpus, lost = _without_gaps(corpus)
    further = {} if task else _further_columns(corpus)
    header = (*_HEADER, *further)
    for document in corpus:
        spans = [span for span in document.spans if not task or span.label == task.label]
        lost += {"with_another_label": len(document.spans) - len(spans)}
        for number, span in enumerate(spans, 1):
            cells = span.label, span.start, span.end, span.mention(document.text)
            rows.append((document.id, f"T{number}", *cells, *(f(span) for f in further.values())))
    note = "a table holds no documents, so keep their texts"
    # Two of the official scorers compare the text column, so it is quoted as the gold's is.
    if target == "distemist":
        lost += {"with_a_line_break_as_a_space": sum(bool(_BREAKS.search(r[-1])) for r in rows)}
        lines = (
            "\t".join(_BREAKS.sub(" ", str(cell)) for cell in row)
            for row in (_DISTEMIST_HEADER, *rows)
        )
        return Written("".join(f"{line}\n" for line in lines), dict(lost), note)
    if target == "csv":  # Excel takes a file for UTF-8 only by its byte-order mark.
        return Written("\ufeff" + as_sheet([header, *rows], ",", guarded=True), {}, note)
    return Written(as_sheet([header, *rows], "\t"), dict(lost), note)
