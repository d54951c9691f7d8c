"""doccano's exports of sequence labelling, with and without relations."""

from typing import Any

from ..parsing.annotations import Source
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.record_shapes import USUAL, are_spans, has_words
from ..parsing.records import RecordReader

# Its versions differ in these names.
_NAMES = {"text": (*USUAL["text"], "data"), "spans": (*USUAL["spans"], "annotations")}
_OTHER_TOOLS = {"answer", "_input_hash", "_task_hash", "annotation_id", "ents", "extractions"}


@register_form
class Doccano(Form):
    name = "doccano"

    def recognises(self, file: InputFile) -> bool:
        if not file.keys & {"label", "labels", "entities", "annotations"}:
            return False
        if file.keys & _OTHER_TOOLS or "tokenized_text" in file.keys or file.once(has_words):
            return False
        return any(_is_labelled_row(record) for _, record in file.records)

    def read(self, file: InputFile) -> Source:
        has_text = bool(file.keys & {*USUAL["text"]})
        names = {"spans": _NAMES["spans"]} if has_text else _NAMES
        return RecordReader(file, names=names).read_spans()


def _is_labelled_row(record: dict[str, Any]) -> bool:
    if not isinstance(record.get("text", record.get("data")), str):
        return False
    for key in ("label", "labels", "entities", "annotations"):
        if isinstance(items := record.get(key), list) and are_spans(items):
            if isinstance(items[0], dict):
                return "start_offset" in items[0]
            return key in ("label", "labels")
    return False
