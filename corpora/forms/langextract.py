"""LangExtract's annotated documents."""

import re
from typing import Any

from ..errors import SpanrefError
from ..parsing.annotations import Source
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.records import RecordReader

_GENERATED_ID = re.compile("doc_[0-9a-f]{8}")


@register_form
class LangExtract(Form):
    name = "langextract"

    def recognises(self, file: InputFile) -> bool:
        if "extractions" not in file.keys or file.layout.fields.keys() & {"spans", "start"}:
            return False
        lists = [record.get("extractions") for _, record in file.records]
        items = [item for items in lists if isinstance(items, list) for item in items]
        if not items:
            return file.keys <= {"extractions", "text", "document_id"}
        return any(isinstance(item, dict) and "extraction_class" in item for item in items)

    def read(self, file: InputFile) -> Source:
        reader = RecordReader(file, names={"spans": ("extractions",)})
        source = reader.source
        for entry in reader.entries():
            items = reader.span_items(entry, optional="extractions" in entry.record)
            for item in items:
                if span := _span(item, entry.place):
                    source.annotations += reader.annotations(entry, [span])
                else:
                    source.leave_out("extractions without offsets", entry.place)
        # It makes up an id for a text that was given none, so such predictions pair by position.
        if file.predicted and source.texts and all(source.texts.values()):
            are_generated = all(map(_GENERATED_ID.fullmatch, source.texts))
            source.numbered |= are_generated and not source.texts.keys() & file.known_texts.keys()
        return reader.finished("text", "spans")


def _span(item: Any, place: str) -> dict[str, Any] | None:
    """With no mention: that is the model's wording, which a fuzzy match need not equal."""
    if not isinstance(item, dict) or not isinstance(at := item.get("char_interval") or {}, dict):
        raise SpanrefError(f"{place}: an extraction is an object, and so is its 'char_interval'")
    if at and not at.keys() >= {"start_pos", "end_pos"}:
        raise SpanrefError(f"{place}: a 'char_interval' has 'start_pos' and 'end_pos'")
    start, end = at.get("start_pos"), at.get("end_pos")
    if start is None or end is None:
        return None
    return {"start": start, "end": end, "label": item.get("extraction_class")}
