"""What a format, with a grounder, must get right before any model is spent on it."""

import random
import string
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

from ...corpora import Document, Query, Span
from ...corpora.model import gold_within
from ...formats.base import grammar_for, queries_for
from ...formats.grammar import FORWARD
from ...formats.pipeline import Pipeline, span_at
from .grammars import conforms, random_output

# A query, its gold and its target. They are made within a check, which reports what they raise.
_Case = tuple[Query, list[Span], str]
_Cases = Callable[[], Iterator[_Case]]

# These stand for the task's first two.
_LABELS = ("DISEASE", "body part")
_AWKWARD = [
    *('"quoted"', "it's", "a\\n b\\", "tab\there", "two\nlines", "two\r\nlines", "a\u2028b"),
    *("<b> & </b>", "[1] | 2]", "{x}: (y), z", "@@a## #", "İı ß 🤒", "e\u0301", "头痛", "null"),
]


def _document(*pieces: str | tuple[str, str]) -> Document:
    text, spans = "", []
    for piece in pieces:
        if isinstance(piece, tuple):
            spans.append(Span(len(text), len(text) + len(piece[0]), piece[1]))
        text += piece if isinstance(piece, str) else piece[0]
    return Document("check", text, tuple(spans))


_PLAIN = _document(
    ("Asma", "DISEASE"), " con dolor en la ", ("rodilla izquierda", "body part"), "."
)
_DOCUMENTS = {
    "round trip": [
        _PLAIN,
        _document("Sin hallazgos."),
        _document("\n Con ", ("gripe", "DISEASE"), " \n"),
    ],
    "awkward text": [
        document
        for text in _AWKWARD
        for document in (
            _document(f"Ver {text} y ", ("gripe", "DISEASE"), f" {text}"),
            _document("Con ", (text, "DISEASE"), " hoy."),
        )
    ],
}
# A format may be unable to say these, but must not fail on them.
_HARD = Document(
    "check",
    "dolor lumbar agudo, sin tos y con tos",
    tuple(Span(*at, "DISEASE") for at in ((0, 12), (0, 5), (6, 18), (34, 37), (20, 22))),
)
_GAPPED = Document(
    "check",
    "Con dolor de codo y rodilla.",
    (Span(4, 17, "DISEASE"), Span.of([(4, 12), (20, 27)], "DISEASE")),
)
_GARBAGE = [
    *("", " ", "\n", "\x00", "\ud800", "null", "No hay entidades.", "9" * 5000),
    *(piece * 3000 for piece in ("[", '{"a":', "<a>", "(", "\\", "\t")),
]


def faults_of(pipeline: Pipeline, labels: Sequence[str]) -> dict[str, str | None]:
    """By check: its first fault, or None. Its texts get the task's `labels`."""

    def relabelled(document: Document) -> Document:
        own = (
            span.labelled(labels[_LABELS.index(span.label) % len(labels)])
            for span in document.spans
        )
        return replace(document, spans=tuple(own))

    def cases(*documents: Document) -> _Cases:
        return lambda: (
            case for d in documents for case in _targets(pipeline, relabelled(d), labels)
        )

    checks: dict[str, Callable[[], Iterator[str]]] = {
        **{
            name: partial(_round_trips, pipeline, cases(*documents))
            for name, documents in _DOCUMENTS.items()
        },
        "overlapping and repeated spans": partial(_hard_spans, pipeline, cases(_HARD)),
        "malformed output": partial(_malformed, pipeline, cases(_PLAIN, _HARD)),
    }
    if pipeline.fmt.writes_gaps:
        reading = replace(pipeline, gaps="keep")
        checks["spans with gaps"] = lambda: chain(
            _round_trips(reading, cases(_GAPPED)), _malformed(reading, cases(_GAPPED))
        )
    for constraint in ("syntax", "source", FORWARD) if find_spec("llguidance") else ():
        if grammar_for(pipeline.fmt, Query("check", 0, _PLAIN.text, (*labels[:2],)), constraint):
            checks[f"{constraint} grammar"] = partial(
                _grammar, pipeline, cases(*chain(*_DOCUMENTS.values())), constraint
            )
    return {name: _first_fault(check) for name, check in checks.items()}


def _first_fault(check: Callable[[], Iterator[str]]) -> str | None:
    try:
        return next(check(), None)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        # The deepest frame may be a library's, and the one below ours is the format's.
        ours = Path(__file__).parents[2]
        first = next((f for f in frames if ours not in Path(f.filename).parents), frames[-1])
        frame = next(f for f in reversed(frames) if f.filename == first.filename)
        return f"{frame.filename}, line {frame.lineno} raised {type(error).__name__}: {error}"


def _targets(pipeline: Pipeline, document: Document, labels: Sequence[str]) -> Iterator[_Case]:
    for query in queries_for(document, pipeline.fmt, (*labels[:2],), None):
        gold = gold_within(document, query)
        yield query, gold, pipeline.fmt.serialise(query, gold)


def _spans(pipeline: Pipeline, query: Query, output: str) -> set[Span]:
    parsed = pipeline.parse(query, output)
    located = zip(parsed.candidates, pipeline.locate(query, parsed), strict=True)
    return {span_at(at, item.label, query) for item, (places, _) in located for at in places}


def _round_trips(pipeline: Pipeline, cases: _Cases) -> Iterator[str]:
    for query, gold, target in cases():
        asked = replace(query, definitions=dict.fromkeys(query.labels))
        if not (pipeline.fmt.instruction(asked).strip() and pipeline.fmt.show(asked).strip()):
            yield "its instruction, or the input as it shows it, is empty"
        if not pipeline.parse(query, target).fully_parsed:
            yield f"its own target {target!r} is not fully parsed"
        if (found := _spans(pipeline, query, target)) != set(gold):
            wanted, got = ([span[:] for span in sorted(spans)] for spans in (gold, found))
            yield f"in {query.text!r}, the target {target!r} gives {got}, not {wanted}"


def _hard_spans(pipeline: Pipeline, cases: _Cases) -> Iterator[str]:
    for query, _, target in cases():
        if not pipeline.parse(query, target).fully_parsed:
            yield f"its own target {target!r} is not fully parsed; leave out what it cannot say"
        yield from _out_of_bounds(pipeline, query, target)


def _malformed(pipeline: Pipeline, cases: _Cases) -> Iterator[str]:
    for query, _, target in cases():
        cuts = [target[:at] for at in range(len(target))]
        gaps = [target[:at] + target[at + 1 :] for at in range(len(target))]
        relabelled = target.replace(query.labels[0], "OTHER")
        for output in (*_GARBAGE, *cuts, *gaps, target * 3, relabelled):
            pipeline.fmt.parse_leniently(query, output)
            yield from _out_of_bounds(pipeline, query, output)


def _out_of_bounds(pipeline: Pipeline, query: Query, output: str) -> Iterator[str]:
    for span in _spans(pipeline, query, output):
        if not (0 <= span.start < span.end <= len(query.text) and span.label in query.labels):
            yield f"{output[:200]!r} gives {tuple(span)}, which is outside the text or the task"


def _grammar(pipeline: Pipeline, cases: _Cases, constraint: str) -> Iterator[str]:
    chance, fmt = random.Random(13), pipeline.fmt
    for query, _, target in cases():
        grammar = grammar_for(fmt, query, constraint) or ""
        if not (conforms(grammar, target) or conforms(grammar, target.strip())):
            yield f"it forbids the target {target!r}"
        output = random_output(grammar, chance, favoured=string.punctuation + "\t\n ")
        if output is None:
            continue
        if not (parsed := fmt.parse(query, output)).fully_parsed:
            yield f"it allows {output!r}, which is not fully parsed"
        absent = [c for c in parsed.candidates if c.mention and c.mention not in query.text]
        if absent and constraint != "syntax":
            yield f"it allows {absent[0].mention!r}, which is not in {query.text!r}"
