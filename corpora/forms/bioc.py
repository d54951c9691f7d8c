"""BioC, in XML or JSON: documents of passages, with annotations at offsets in the document."""

import io
from typing import Any

from ..errors import SpanrefError
from ..parsing.annotations import Annotation, Source
from ..parsing.discontinuous import fragments_of
from ..parsing.extras import optional_library, read_by_a_library
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.markup import root_of, without_entities
from ..parsing.passages import text_of
from ..parsing.records import check_characters

_COLLECTIONS = ("documents", "PubTator3")
# The library requires these, and many programs leave out those that are empty.
_EMPTY = {"infons": {}, "annotations": [], "relations": [], "sentences": []}


@register_form
class BioC(Form):
    name = "bioc"

    def recognises(self, file: InputFile) -> bool:
        if not file.is_structured:
            return root_of(file) == "collection" and "<passage" in file.text
        if not file.keys & {"passages", *_COLLECTIONS} or file.keys & {"entities", "text"}:
            return False
        return any(isinstance(item, dict) and "passages" in item for item in _in_json(file))

    def read(self, file: InputFile) -> Source:
        source = Source(options={"fields.label", "discontinuous"})
        with read_by_a_library(file.path, "BioC"):
            for document in _documents(file):
                name = str(document.id)
                place = f"{file.path}, document {name}"
                if name in source.texts:
                    raise SpanrefError(f"{place}: it appears twice")
                parts = [own for p in document.passages for own in (p, *p.sentences)]
                leaves = [
                    own for p in document.passages for own in ([p] if p.text else p.sentences)
                ]
                text = text_of(((int(own.offset), own.text or "") for own in leaves), place)
                check_characters(text, place)
                source.texts[name] = text
                for item in (item for own in (document, *parts) for item in own.annotations):
                    where = f"{place}, annotation {item.id}"
                    source.annotations += _fragments(item, where, name, source, file)
        return source


def _in_json(file: InputFile) -> list[Any]:
    documents = []
    for _, record in file.required_records():
        inner = next((record[key] for key in _COLLECTIONS if key in record), None)
        documents += inner if isinstance(inner, list) else [record]
    return documents


def _documents(file: InputFile) -> list[Any]:
    purpose = f"{file.path}: reading BioC"
    if not file.is_structured:
        content = io.BytesIO(without_entities(file).lstrip().encode())
        return optional_library("bioc.biocxml", purpose, "bioc").load(content).documents
    parse = optional_library("bioc.biocjson.decoder", purpose, "bioc").parse_doc
    return [parse(_filled(document)) for document in _in_json(file)]


def _filled(part: dict[str, Any]) -> dict[str, Any]:
    inner = {key: [*map(_filled, part[key])] for key in ("passages", "sentences") if key in part}
    return _EMPTY | part | inner | {"relations": []}


def _fragments(
    item: Any, place: str, name: str, source: Source, file: InputFile
) -> list[Annotation]:
    ranges = [(int(at.offset), int(at.offset) + int(at.length)) for at in item.locations]
    if all(start == end for start, end in ranges):
        source.leave_out("annotations of no place in the text", place)
        return []
    if item.infons.get("CompositeRole") == "IndividualMention":  # BC5CDR scores the whole only.
        source.leave_out("parts of a composite mention", place)
        return []
    if not isinstance(
        label := item.infons.get(key := file.layout.fields.get("label", "type")), str
    ):
        remedy = f"Name the infon of its label with {file.flag('field')} label=KEY."
        raise SpanrefError(f"{place}: it has no infon {key!r}. {remedy}")
    mention = str(item.text) if len(ranges) == 1 and item.text else None
    return fragments_of(place, name, label.strip(), ranges, mention)
