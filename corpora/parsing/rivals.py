"""The other layers of a file of predictions, in case the one that is read is the reference."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from ..errors import SpanrefError, listing
from ..files import Record
from .fields import plain_name
from .input_file import InputFile
from .notation import is_tag
from .record_shapes import USUAL, are_spans, are_tags, is_labelled, is_nested
from .replies import names_a_reference

_OF_A_SYSTEM = re.compile(r"(^|[_.])(pred|llm|gpt|hyp|model[_.]|sys|generat|output|response)")
_ANSWERS = ("output", "response", "prediction", "answer", "entities")
_COLUMN_WORDS = {"label": "label|type|tag", "start": "start|begin", "end": "end", "spans": "span"}
_SCORE = re.compile("score|conf|prob|name|id$")
_OF_NO_ENTITIES = re.compile(r"(^|_)(pos|chunk|tokens?)(_|$)")


def names_a_system(key: str) -> bool:
    return bool(_OF_A_SYSTEM.search(plain_name(key)))


def rivals_in(file: InputFile, records: Sequence[Record], read: Collection[str]) -> dict[str, str]:
    """By field, the option that chooses it. One that is named as a system's is refused."""
    if (
        not file.predicted
        or file.layout.fields.keys() & {"spans", "tags"}
        or any(map(names_a_system, read))
    ):
        return {}
    rivals = {}
    for place, record in records:
        for key, value in _leaves(record, read):
            if key in rivals or names_a_reference(key) or _OF_NO_ENTITIES.search(plain_name(key)):
                continue
            if any(value == record.get(own) for own in read) or not (role := _role(value, key)):
                continue
            rivals[key] = option = f"{file.flag('field')} {role}={key}"
            if names_a_system(key) and (are_spans(value) or role == "tags"):
                raise SpanrefError(
                    f"{place}: the predictions may be under {key!r}, beside a reference. Name the "
                    f"field to score, as in {option} (`fields` in a study)."
                )
    return {repr(key): option for key, option in rivals.items()}


def rival_columns(
    file: InputFile, header: Sequence[str], read: Mapping[str, int]
) -> dict[str, str]:
    """A table's other columns that are named as a system's. `read` has a column for each role."""
    if not file.predicted:
        return {}
    others = [name for at, name in enumerate(header) if at not in read.values()]
    names = [name for name in others if names_a_system(name)]
    for role, words in _COLUMN_WORDS.items():
        named = [name for name in names if re.search(f"(^|_)({words})s?(_|$)", name)]
        if named and role in read.keys() - file.layout.fields.keys():
            raise SpanrefError(
                f"{file.path}: the predictions may be in {listing(named)}, beside a reference. "
                f"Name each column to score, as in {file.flag('field')} {role}={named[0]}."
            )
    if "label" in file.layout.fields or names_a_system(header[read["label"]]):
        return {}
    return {name: f"{file.flag('field')} label={name}" for name in names if not _SCORE.search(name)}


def _leaves(record: dict[str, Any], read: Collection[str]) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if key in read or key in ("id", "text"):
            continue
        yield key, value
        if isinstance(value, dict):
            yield from ((f"{key}.{inner}", item) for inner, item in value.items())


def _role(value: Any, key: str) -> str | None:
    """What a field would be read as, if it may hold entities."""
    if isinstance(value, str):  # A model's raw answer.
        return "spans" if names_a_system(key) and plain_name(key).endswith(_ANSWERS) else None
    if are_tags(value) and not are_spans(value):
        tags = [tag for row in (value if is_nested(value) else [value]) for tag in row]
        is_named = names_a_system(key) and any(
            role in plain_name(key) for role in ("tag", *USUAL["tags"])
        )
        return "tags" if is_named or all(is_tag(str(tag)) for tag in tags) else None
    if isinstance(value, list) and value:
        return (
            "spans"
            if is_labelled(value[0][0] if is_nested(value) and is_nested(value[0]) else value[0])
            else None
        )
    return "spans" if are_spans(value) else None
