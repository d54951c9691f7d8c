"""Writing the JSON Lines corpus: one document a line."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from .model import Document, Span


def as_jsonl(corpus: Iterable[Document], *, readable: bool = False) -> str:
    """`readable` adds each span's text, and leaves letters outside ASCII unescaped."""

    def record(document: Document) -> dict[str, Any]:
        text = document.text
        spans = [
            span._asdict() | ({"text": span.mention(text)} if readable else {})
            for span in document.spans
        ]
        tokens = {} if document.tokens is None else {"token_offsets": document.tokens}
        return {"id": document.id, "text": text, "spans": spans, **tokens}

    return "".join(json.dumps(record(own), ensure_ascii=not readable) + "\n" for own in corpus)


def predictions_as_jsonl(predicted: Mapping[str, Iterable[Span]]) -> str:
    return "".join(
        json.dumps({"id": name, "spans": [span._asdict() for span in spans]}) + "\n"
        for name, spans in predicted.items()
    )
