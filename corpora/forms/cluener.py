"""CLUENER: for each label its mentions, and for each mention its offsets. Ends are inclusive."""

from collections.abc import Iterator
from typing import Any

from ..errors import SpanrefError
from ..parsing.annotations import Source
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.records import RecordReader

_EXPECTED = "expected labels as {LABEL: {MENTION: [[START, END]]}}"


@register_form
class Cluener(Form):
    name = "cluener"

    def recognises(self, file: InputFile) -> bool:
        if "label" not in file.keys or "spans" in file.layout.fields:
            return False
        labels = [record["label"] for _, record in file.records if "label" in record]
        if not all(isinstance(value, dict) for value in labels):
            return False
        if not any(labels):
            return file.keys <= {"id", "text", "label"}
        mentions = (group for value in labels for group in value.values())
        return any(_lists_offsets(group) for group in mentions)

    def read(self, file: InputFile) -> Source:
        reader = RecordReader(file, names={"spans": ("label",)})
        for entry in reader.entries():
            if (labels := reader.fields.find(entry.record, "spans")) is None:
                raise reader.fields.missing(entry.record, "spans", entry.place)
            for item in reader.annotations(entry, [*_items(labels, entry.place)]):
                span = item.span._replace(end=item.span.end + 1)
                reader.source.annotations.append(item._replace(span=span))
        return reader.finished("text", "spans")


def _lists_offsets(mentions: Any) -> bool:
    return isinstance(mentions, dict) and all(
        isinstance(pairs, list) and all(isinstance(pair, list) and len(pair) == 2 for pair in pairs)
        for pairs in mentions.values()
    )


def _items(labels: Any, place: str) -> Iterator[dict[str, Any]]:
    if not (isinstance(labels, dict) and all(map(_lists_offsets, labels.values()))):
        raise SpanrefError(f"{place}: {_EXPECTED}")
    for label, mentions in labels.items():
        for mention, pairs in mentions.items():
            for start, last in pairs:
                yield {"start": start, "end": last, "label": label, "text": mention}
