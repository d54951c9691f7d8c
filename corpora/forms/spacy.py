"""spaCy's pairs of a text and its entities, and what its Doc.to_json writes."""

from typing import Any

from ..errors import SpanrefError
from ..parsing.annotations import Source
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.record_shapes import USUAL, has_words
from ..parsing.records import RecordReader


@register_form
class Spacy(Form):
    name = "spacy"

    def recognises(self, file: InputFile) -> bool:
        if "ents" in file.keys:
            return not file.once(has_words)
        return any(_is_pair(value) for _, value in _pairs(file))

    def read(self, file: InputFile) -> Source:
        if "ents" in file.keys:
            reader = RecordReader(file, names={"spans": (*USUAL["spans"], "ents")})
        else:
            reader = _pair_reader(file)
        for entry in reader.entries():
            groups = entry.record.get("spans")
            if isinstance(groups, dict) and "spans" not in reader.fields.declared:
                if any(groups.values()):
                    reader.source.leave_out("sets of span groups", entry.place)
                rest = {key: value for key, value in entry.record.items() if key != "spans"}
                entry = entry._replace(record=rest)
            reader.source.annotations += reader.annotations(entry, reader.span_items(entry))
        reader.source.foreign = False  # Python counts characters.
        return reader.finished("text", "spans")


def _pairs(file: InputFile) -> list[tuple[str, Any]]:
    """Annotation tools for spaCy wrap them in one object, beside the list of classes."""
    if _is_pair(only_pair := [value for _, value in file.values[:3]]):
        return [(file.place(1), only_pair)]
    if not file.records:
        return file.values
    wrapped = file.records[0][1].get("annotations")
    if len(file.records) > 1 or not isinstance(wrapped, list):
        return []
    return [(f"{file.path}, item {number}", pair) for number, pair in enumerate(wrapped, 1)]


def _is_pair(value: Any) -> bool:
    return isinstance(value, list) and [*map(type, value)] == [str, dict]


def _pair_reader(file: InputFile) -> RecordReader:
    if not (pairs := _pairs(file)):
        raise SpanrefError(f"{file.path}: expected pairs of a text and its entities, or 'ents'")
    records = []
    for place, pair in pairs:
        if _is_pair(pair):
            records.append((place, {**pair[1], "text": pair[0]}))
        elif pair is not None:
            raise SpanrefError(f'{place}: expected a pair such as ["text", {{"entities": []}}]')
    reader = RecordReader(file, records)
    for place, pair in pairs:
        if pair is None:
            reader.source.leave_out("items with nothing but null", place)
    return reader
