"""W2NER: a sentence of tokens, and each entity as the list of its tokens' numbers."""

from typing import Any

from ..errors import SpanrefError
from ..model import Span
from ..parsing.annotations import Annotation, Source
from ..parsing.discontinuous import together
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.records import Entry, RecordReader
from ..parsing.token_offsets import TokenSpans


@register_form
class W2Ner(Form):
    name = "w2ner"

    def recognises(self, file: InputFile) -> bool:
        if not {"sentence", "ner"} <= file.keys:
            return False
        records = [record for _, record in file.records]
        lists = [record["ner"] for record in records if isinstance(record.get("ner"), list)]
        return any(isinstance(record.get("sentence"), list) for record in records) and all(
            isinstance(items[0], dict) and "index" in items[0] for items in lists if items
        )

    def read(self, file: InputFile) -> Source:
        names = {"tokens": ("sentence",), "text": ("text",), "spans": ("ner",)}
        reader = RecordReader(file, names=names)
        spans = TokenSpans(reader)
        for entry in reader.entries():
            spans.add_document(entry, reader.required_sentences(entry))
            for item in reader.span_items(entry):
                spans.add_spans(_fragments(reader, entry, item))
        source = spans.finished("tokens")
        source.options = source.options - {"offsets"} | {"discontinuous"}
        return source


def _fragments(reader: RecordReader, entry: Entry, item: Any) -> list[Annotation]:
    """A span for each run of consecutive tokens."""
    numbers = item.get("index") if isinstance(item, dict) else None
    if not (isinstance(numbers, list) and {*map(type, numbers)} == {int}):
        raise SpanrefError(f"{entry.place}: an entity's 'index' must be a list of token numbers")
    if (label := reader.fields.find(item, "label")) is None:
        raise reader.fields.missing(item, "label", entry.place)
    runs: list[Span] = []
    for number in sorted(set(numbers)):
        start = runs.pop().start if runs and runs[-1].end == number else number
        runs.append(Span(start, number + 1, reader.label(label, entry.place)))
    return together(Annotation(entry.place, entry.id, run, None) for run in runs)
