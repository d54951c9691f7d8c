"""The usual names of a record's fields, and what a file's records hold under them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import SpanrefError, listing
from ..files import Record
from .confidences import NAMES as CONFIDENCES
from .fields import Fields, plain_name
from .input_file import InputFile

Names = Mapping[str, Sequence[str]]

USUAL: Names = {
    "id": ("id", "doc_id", "document_id", "doc_key", "filename"),
    "sentence_id": ("sent_id", "sentence_id", "wnd_id", "sent_idx", "sentence_index"),
    "text": ("text", "sentence", "content"),
    "spans": ("spans", "entities", "entity_mentions", "ner", "label", "labels"),
    "tokens": ("tokens", "words", "sentences"),
    "tags": ("ner_tags", "tags", "ner", "labels"),
    "start": ("start", "start_offset", "start_char", "begin"),
    "end": ("end", "end_offset", "end_char"),
    "label": ("label", "labels", "type", "entity_type", "entity_group"),
    "mention": ("text", "mention"),
    "confidence": CONFIDENCES,
}
_PAIRS = ("span", "char_span", "offset", "offsets", "pos", "position", "range")
_LAYER = "|".join({*USUAL["spans"], *USUAL["tags"], "ents", "tag"})
_PREDICTED = "pred|preds|predict|predicted|prediction|predictions"
_PREDICTED_LAYER = re.compile(
    f"(?:{_PREDICTED})(?:_?(?:{_LAYER}))?|(?:{_LAYER}|y)_(?:{_PREDICTED})"
)


def fields_of(file: InputFile, records: Sequence[Record], names: Names | None = None) -> Fields:
    """Predictions often carry the gold too. A field such as `predicted_ner` then replaces it."""
    usual, declared = {**USUAL, **(names or {})}, file.layout.fields
    if file.predicted and not declared.keys() & {"spans", "tags"}:
        keys = {key for _, record in records for key in record}
        layers = [
            key
            for key in sorted(keys)
            if _PREDICTED_LAYER.fullmatch(plain_name(key))
            and any(_is_layer(record.get(key), record, usual) for _, record in records)
        ]
        if len(layers) > 1:
            raise SpanrefError(
                f"{file.path}: {listing(layers)} all hold predictions. Choose one with "
                f"{file.flag('field')} spans=NAME or tags=NAME."
            )
        if layers:
            usual |= dict.fromkeys(("spans", "tags"), (plain_name(layers[0]),))
    return Fields(usual, declared)


def usual_fields(file: InputFile) -> Fields:
    return fields_of(file, file.records)


def _is_layer(value: Any, record: dict[str, Any], usual: Names) -> bool:
    """Not the class of a whole document, for one."""
    if are_tags(value):
        return Fields(usual).find(record, "tokens") is not None
    return isinstance(value, list | dict)


def is_nested(items: list[Any]) -> bool:
    return bool(items) and all(isinstance(item, list) for item in items)


def are_words(value: Any) -> bool:
    """Tokens that are objects do not count, as they come with offsets in characters."""
    return isinstance(value, list) and not any(isinstance(item, dict) for item in value)


def are_tags(value: Any) -> bool:
    """A span such as [0, 2, "PER"] mixes types, and tags do not."""
    if not isinstance(value, list):
        return False
    rows = value if is_nested(value) else [value]
    return {type(tag) for row in rows for tag in row} in ({str}, {int})


def are_spans(value: Any) -> bool:
    """Whether it holds a span: in a list, in a list for each sentence, or in columns."""
    if isinstance(value, dict):
        return _has_start(value) and any(isinstance(item, list) and item for item in value.values())
    if not isinstance(value, list):
        return False
    first = next((item for item in value if item != []), None)
    if isinstance(first, list) and first and isinstance(first[0], list | dict):
        first = first[0]
    if isinstance(first, dict):
        return _has_start(first)
    return isinstance(first, list) and len(first) >= 3 and isinstance(first[0], int | float)


def _has_start(item: dict[str, Any]) -> bool:
    return any(plain_name(key) in USUAL["start"] for key in item) or bool(pair_in(item))


def pair_in(item: dict[str, Any]) -> dict[str, Any]:
    """The usual fields of a span that has its two offsets in one list."""
    for key, value in item.items():
        if plain_name(key) in _PAIRS and isinstance(value, list) and len(value) == 2:
            mentions = [item[name] for name in ("name", "word") if isinstance(item.get(name), str)]
            return {"start": value[0], "end": value[1], "mention": next(iter(mentions), None)}
    return {}


def has_words(file: InputFile) -> bool:
    fields = file.once(usual_fields)
    if fields.declared.keys() & {"tokens", "tags"}:
        return bool(file.records)
    return bool(fields.keys(file.keys, "tokens")) and any(
        are_words(fields.find(record, "tokens")) for _, record in file.records
    )


def has_tags(file: InputFile) -> bool:
    """Whether to read its tags. Spans on the records' own text are the better source."""
    fields, records = file.once(usual_fields), [record for _, record in file.records]
    if fields.declared.keys() & {"tags", "spans"}:
        return "tags" in fields.declared
    return any(are_tags(fields.find(record, "tags")) for record in records) and not any(
        fields.find(record, "text") is not None
        and any(
            are_spans(record[key]) and not are_tags(record[key])
            for key in fields.keys(record, "spans")
        )
        for record in records
    )


def is_labelled(item: Any) -> bool:
    if isinstance(item, dict):
        return any(plain_name(key) in USUAL["label"] for key in item)
    return isinstance(item, list) and len(item) >= 3 and isinstance(item[2], str)
