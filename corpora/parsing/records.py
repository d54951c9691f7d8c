"""The parts of JSON records and datasets' rows: ids, texts, tokens and lists of spans."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..errors import QuotingError, SpanrefError, listing, log
from ..files import Record
from ..model import Span
from .annotations import Annotation, Source
from .discontinuous import are_fragments, check_outline, fragments_of
from .fields import HALF_A_PAIR
from .input_file import InputFile
from .record_shapes import (
    Names,
    are_spans,
    are_words,
    fields_of,
    is_labelled,
    is_nested,
    pair_in,
)
from .rivals import rivals_in

_SPAN_ROLES = {"start", "end", "label", "mention", "confidence"}


class Entry(NamedTuple):
    """A record, as the document that it stands for."""

    place: str
    id: str
    text: str | None
    record: dict[str, Any]


class RecordReader:
    """Reads documents and spans from JSON records.

    `records` replace the file's own, and `names` the usual names of some fields.
    """

    def __init__(
        self, file: InputFile, records: Sequence[Record] | None = None, names: Names | None = None
    ) -> None:
        self.file, self.source = file, Source()
        self.records = file.required_records() if records is None else records
        self.fields = fields_of(file, self.records, names)
        self._span_keys: dict[str, None] = {}
        self._unread: dict[str, list[str]] = {}

    def entries(self) -> Iterator[Entry]:
        fields, source = self.fields, self.source
        for (place, record), name in zip(self.records, self._ids(), strict=True):
            text = fields.optional(record, "text", str, place)
            if text is None and "text" in fields.declared:
                raise fields.missing(record, "text", place)
            if name in source.texts:
                raise SpanrefError(f"{place}: document {name!r} appears twice")
            check_characters(text or "", place)
            source.texts[name] = text
            if "token_offsets" in record:
                source.tokens[name] = _token_offsets(record["token_offsets"], text, place)
            yield Entry(place, name, text, record)

    def _ids(self) -> list[str]:
        fields, records = self.fields, self.records
        ids = [fields.optional(record, "id", str, place) for place, record in records]
        if ids and ids[0] is None and "id" not in fields.declared:
            first = records[0][1]
            has_text = fields.find(first, "text") is not None
            self.source.numbered = has_text or are_words(fields.find(first, "tokens"))
        for (place, record), name in zip(records, ids, strict=True):
            if self.source.numbered and name is not None:
                raise SpanrefError(f"{place}: it has an id, but the first document has none")
            if not self.source.numbered and name is None:
                self._refuse_text_elsewhere(place, record)
                raise fields.missing(record, "id", place)
        if self.source.numbered:
            return [str(number) for number in range(1, len(ids) + 1)]
        return ids if len(set(ids)) == len(ids) else self._sentence_ids(ids)

    def _refuse_text_elsewhere(self, place: str, record: dict[str, Any]) -> None:
        """A record needs no id if it has a text, so that may be what it seems to lack."""
        texts = [key for key, value in record.items() if isinstance(value, str) and " " in value]
        if texts and "id" not in self.fields.declared and self.fields.find(record, "text") is None:
            key = max(texts, key=lambda key: len(record[key]))
            raise SpanrefError(
                f"{place}: it has no 'text'. If that is under {key!r}, name it with "
                f"{self.file.flag('field')} text={key}."
            )

    def _sentence_ids(self, ids: list[str]) -> list[str]:
        """Where a document has a record for each sentence, each is read as a document."""
        values = [self.fields.find(record, "sentence_id") for _, record in self.records]
        if None in values:
            return ids
        places = (place for place, _ in self.records)
        names = [self.fields.typed(v, "id", str, at) for v, at in zip(values, places, strict=True)]
        if len(set(names)) == len(names) and not any(map(str.isdigit, names)):
            return names
        return [f"{document}-{sentence}" for document, sentence in zip(ids, names, strict=True)]

    def sentences(self, entry: Entry) -> list[list[str]] | None:
        """Its tokens, or None if it has none."""
        tokens = self.fields.find(entry.record, "tokens")
        if not are_words(tokens):
            return None
        sentences = tokens if is_nested(tokens) else [tokens]
        if not all(isinstance(word, str) for words in sentences for word in words):
            raise SpanrefError(f"{entry.place}: each token must be a string")
        check_characters("".join(map("".join, sentences)), entry.place)
        return sentences

    def required_sentences(self, entry: Entry) -> list[list[str]]:
        if (sentences := self.sentences(entry)) is None:
            raise self.fields.missing(entry.record, "tokens", entry.place)
        return sentences

    def label(self, value: Any, place: str) -> str:
        """A class's number becomes its name."""
        if type(value) is not int:
            return self.fields.typed(value, "label", str, place).strip()
        names = self.file.layout.tag_names
        if not 0 <= value < len(names):
            raise SpanrefError(
                f"{place}: class {value} has no name. List them all, in order, with --tag-names."
            )
        self.source.options.add("tag_names")
        return names[value]

    def span_items(self, entry: Entry, *, optional: bool = False) -> list[Any]:
        """Of several fields that could list its spans, the first that has any."""
        fields, record = self.fields, entry.record
        keys = [] if "spans" in fields.declared else fields.keys(record, "spans")
        if len(keys) > 1:
            filled = [key for key in keys if are_spans(record[key])]
            for key in filled[1:]:
                if self._outline(entry, key) != self._outline(entry, filled[0]):
                    self._unread.setdefault(key, []).append(entry.place)
            keys = filled or [key for key in keys if record[key] is not None]
        items = record[keys[0]] if keys else fields.find(record, "spans")
        if items and keys:
            self._span_keys[keys[0]] = None
        if isinstance(items, list):
            return items
        if items is None and optional:
            return []
        # A dataset may store a list of objects as an object of lists.
        if isinstance(items, dict) and all(isinstance(column, list) for column in items.values()):
            if len({*map(len, items.values())}) != 1:
                raise SpanrefError(f"{entry.place}: the columns of its spans differ in length")
            return [dict(zip(items, row, strict=True)) for row in zip(*items.values(), strict=True)]
        return fields.required(record, "spans", list, entry.place)

    def _outline(self, entry: Entry, key: str) -> object:
        """What two fields share if they list the same spans. With tokens, offsets may differ."""
        has_words = are_words(self.fields.find(entry.record, "tokens"))
        try:
            items = [*RecordReader(self.file, []).annotations(entry, entry.record[key])]
        except SpanrefError:
            return entry.record[key]
        return sorted(item.span.label if has_words else str(item.span) for item in items)

    def annotations(self, entry: Entry, items: list[Any]) -> Iterator[Annotation]:
        fields, place = self.fields, entry.place
        for item in items:
            if not fields.declared and _is_plain(item):
                start, end = item["start"], item["end"]
                labels, mention = item["label"], item.get("text")
            elif isinstance(item, dict):
                item = item if fields.find(item, "start") is not None else pair_in(item) | item
                start = fields.required(item, "start", int, place)
                end = fields.required(item, "end", int, place)
                labels = fields.find(item, "label")
                mention = fields.optional(item, "mention", str, place)
                if labels in (None, []):
                    raise fields.missing(item, "label", place)
                # spanref's own form counts characters by definition.
                self.source.foreign |= not ("start" in item and "label" in item)
            elif isinstance(item, list) and len(item) >= 3:
                start = fields.typed(item[0], "start", int, place)
                end = fields.typed(item[1], "end", int, place)
                labels, mention, self.source.foreign = item[2], None, True
            else:
                raise SpanrefError(
                    f"{place}: a span is an object, or a list of start, end and label"
                )
            fragments = item.get("fragments") if isinstance(item, dict) else None
            score = self._confidence(item)
            for written in labels if isinstance(labels, list) else [labels]:
                label = self.label(written, place)
                if fragments is None or fragments == []:
                    yield Annotation(place, entry.id, Span(start, end, label), mention, None, score)
                elif are_fragments(fragments):
                    check_outline(fragments, start, end, place)
                    yield from fragments_of(place, entry.id, label, fragments, mention, score)
                else:
                    raise SpanrefError(f"{place}: 'fragments' must be pairs of a start and an end")

    def _confidence(self, item: dict[str, Any] | list[Any]) -> Any:
        """In a list it comes last, as in DyGIE++'s predictions."""
        if len(item) <= 3 and not self.fields.declared:
            return None
        if isinstance(item, dict):
            return self.fields.find(item, "confidence")
        is_read = "confidence" not in self.fields.declared
        return item[-1] if is_read and type(item[-1]) is float else None

    def read_spans(self) -> Source:
        """For records of a text and a list of spans that count its characters."""
        for entry in self.entries():
            self.source.annotations += self.annotations(entry, self.span_items(entry))
        return self.finished("text", "spans")

    def finished(self, *roles: str) -> Source:
        """`roles` are those of the fields that were read, besides the id."""
        fields, source, path = self.fields, self.source, self.file.path
        first = self.records[0][1] if self.records else {}
        for role in ("id", *roles):
            keys = [key for key in fields.keys(first, role) if first[key] is not None]
            if name := fields.declared.get(role) or next(iter(keys), None):
                source.columns[role] = name
        if self._span_keys:
            source.columns["spans"] = ", ".join(self._span_keys)
        layers = (str(source.columns.get(role, "")).split(", ") for role in ("spans", "tags"))
        source.rivals = rivals_in(self.file, self.records, [key for own in layers for key in own])
        used = fields.reached
        if "spans" in roles and not source.annotations:
            used = used | _SPAN_ROLES
            self._refuse_spans_elsewhere()
        source.options |= {f"fields.{role}" for role in used}
        for key, places in self._unread.items():
            log.warning(
                f"{path}: {len(places)} rows have other spans under {key!r}, which were not read: "
                f"{listing((place.removeprefix(f'{path}, ') for place in places), 3)}. Choose the "
                f"field with {self.file.flag('field')} spans=NAME."
            )
        return source

    def _refuse_spans_elsewhere(self) -> None:
        """A corpus with no span at all may keep them under a name that is not known here."""
        if self.file.predicted or "spans" in self.fields.declared or self.source.left_out:
            return
        for place, record in self.records:
            for key, value in record.items():
                if isinstance(value, list) and are_spans(value) and is_labelled(value[0]):
                    advice = f"Name the field with {self.file.flag('field')} spans=NAME."
                    raise QuotingError(
                        f"{place}: its spans seem to be under {key!r}. {advice}",
                        f"{place}: its spans seem to be under an unusual name. {advice}",
                    )


def _is_plain(item: Any) -> bool:
    """A span as spanref writes it, whose fields need no looking for."""
    return (
        isinstance(item, dict)
        and type(item.get("start")) is type(item.get("end")) is int
        and type(item.get("label")) is str
        and (len(item) == 3 or type(item.get("text")) is str)
    )


def check_characters(text: str, place: str) -> None:
    if not text.isascii() and (half := HALF_A_PAIR.search(text)):
        raise SpanrefError(f"{place}: the text has half a surrogate pair at {half.start()}")


def _token_offsets(pairs: Any, text: str | None, place: str) -> tuple[tuple[int, int], ...]:
    fault = SpanrefError(f"{place}: 'token_offsets' must be pairs of offsets in its text, in order")
    if not isinstance(pairs, list):
        raise fault
    last = 0
    for pair in pairs:
        is_pair = isinstance(pair, list) and [*map(type, pair)] == [int, int]
        if not (is_pair and last <= pair[0] < pair[1] <= len(text or "")):
            raise fault
        last = pair[1]
    return tuple((start, end) for start, end in pairs)
