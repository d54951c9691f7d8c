"""The JSON Lines corpus: one document a line."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from .annotations import Annotation, Source
from .errors import SpanrefError
from .files import field, read_records, record_id
from .model import Document, Span


def read_jsonl(path: Path) -> Source:
    source = Source()
    for place, record in read_records(path):
        name = record_id(record, place)
        if name in source.texts:
            raise SpanrefError(f"{place}: document {name!r} appears twice")
        source.texts[name] = field(record, "text", str, place) if "text" in record else None
        if half := re.search("[\ud800-\udfff]", source.texts[name] or ""):
            raise SpanrefError(f"{place}: the text has half a surrogate pair at {half.start()}")
        for item in field(record, "spans", list, place):
            start, end = field(item, "start", int, place), field(item, "end", int, place)
            span = Span(start, end, field(item, "label", str, place))
            mention = field(item, "text", str, place) if "text" in item else None
            source.annotations.append(Annotation(place, name, span, mention))
    return source


def as_jsonl(corpus: Iterable[Document]) -> str:
    return "".join(
        json.dumps({"id": doc.id, "text": doc.text, "spans": [s._asdict() for s in doc.spans]})
        + "\n"
        for doc in corpus
    )


def predictions_as_jsonl(predicted: Mapping[str, Iterable[Span]]) -> str:
    return "".join(
        json.dumps({"id": name, "spans": [span._asdict() for span in spans]}) + "\n"
        for name, spans in predicted.items()
    )
