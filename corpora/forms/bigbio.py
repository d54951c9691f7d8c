"""BigBio's schema for knowledge bases: passages and entities, with lists of offsets and texts."""

from typing import Any

from ..errors import SpanrefError
from ..model import Span
from ..parsing.annotations import Annotation, Source
from ..parsing.discontinuous import together
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.passages import text_of
from ..parsing.records import RecordReader, check_characters


@register_form
class BigBio(Form):
    name = "bigbio"

    def recognises(self, file: InputFile) -> bool:
        return {"passages", "entities"} <= file.keys and "text" not in file.keys

    def read(self, file: InputFile) -> Source:
        """Its `id` only counts rows, so `document_id` names a document wherever it can."""
        names = {str(record.get("document_id")) for _, record in file.required_records()} - {"None"}
        key = "document_id" if len(names) == len(file.records) else "id"
        reader = RecordReader(file, names={"id": (key,)})
        for entry in reader.entries():
            place, passages = entry.place, entry.record.get("passages")
            if not isinstance(passages, list):
                raise SpanrefError(f"{place}: expected a list of 'passages'")
            placed = [(at, text or "") for item in passages for at, _, text in _pieces(item, place)]
            reader.source.texts[entry.id] = text = text_of(placed, place)
            check_characters(text, place)
            for item in reader.span_items(entry):
                pieces = _pieces(item, place)
                label = reader.label(reader.fields.find(item, "label"), place)
                reader.source.annotations += together(
                    Annotation(place, entry.id, Span(a, b, label), own) for a, b, own in pieces
                )
                if not pieces:
                    reader.source.leave_out("entities with no offsets", place)
        reader.source.options.add("discontinuous")
        return reader.finished("spans")


def _pieces(item: Any, place: str) -> list[tuple[int, int, str | None]]:
    """Some corpora give one text for all the fragments of an entity. It checks none of them."""
    match item:
        case {"offsets": [*ranges], "text": [*texts]} if all(
            isinstance(pair, list) and [*map(type, pair)] == [int, int] for pair in ranges
        ) and all(isinstance(text, str) for text in texts):
            own = texts if len(texts) == len(ranges) else [None] * len(ranges)
            return [(start, end, text) for (start, end), text in zip(ranges, own, strict=True)]
    raise SpanrefError(f"{place}: a passage or an entity needs lists of 'offsets' and of 'text'")
