"""Writing the JSON Lines corpus: one document a line."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from .model import Document, Span


def span_record(span: Span, text: str | None = None) -> dict[str, Any]:
    mention = {} if text is None else {"text": span.mention(text)}
    confidence = {} if span.confidence is None else {"confidence": span.confidence}
    return span._asdict() | mention | confidence


def as_jsonl(corpus: Iterable[Document], *, readable: bool = False) -> str:
    """`readable` adds each span's text and confidence, and leaves letters outside ASCII as is."""

    def record(document: Document) -> dict[str, Any]:
        text = document.text
        spans = [span_record(span, text) if readable else span._asdict() for span in document.spans]
        tokens = {} if document.tokens is None else {"token_offsets": document.tokens}
        return {"id": document.id, "text": text, "spans": spans, **tokens}

    return "".join(json.dumps(record(own), ensure_ascii=not readable) + "\n" for own in corpus)


def predictions_as_jsonl(predicted: Mapping[str, Iterable[Span]]) -> str:
    return "".join(
        json.dumps({"id": name, "spans": [*map(span_record, spans)]}) + "\n"
        for name, spans in predicted.items()
    )
