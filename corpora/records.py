"""Documents from JSON or a dataset's rows: text with spans, or tokens with tags or spans."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

from .annotations import Annotation, Source
from .errors import QuotingError, SpanrefError
from .fields import Fields
from .files import Record
from .layout import Layout
from .model import Span
from .offsets import from_tokens, likeliest
from .tagged import TaggedSentence, add_tags, add_text
from .tags import TAG

_DOCUMENT = {
    "id": ("id", "doc_id", "document_id", "doc_key", "filename"),
    "text": ("text", "sentence", "content"),
    "spans": ("spans", "entities", "entity_mentions", "ner", "label", "labels"),
    "tokens": ("tokens", "words", "sentences"),
    "tags": ("ner_tags", "tags", "ner", "labels"),
}
_SPAN = {
    "start": ("start", "start_offset", "start_char", "begin"),
    "end": ("end", "end_offset", "end_char"),
    "label": ("label", "labels", "type", "entity_type", "entity_group"),
    "mention": ("text", "mention"),
}


def read_documents(records: Iterable[Record], layout: Layout, path: object) -> Source:
    reader = _Reader(layout)
    for place, record in records:
        reader.add(place, record)
    return reader.finished(path)


class _Reader:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._source = layout, Source()
        self._fields = Fields(_DOCUMENT | _SPAN, layout.fields)
        self._tagged: list[TaggedSentence] = []
        self._lines: dict[str, list[list[str]]] = {}
        # Whether these count characters or tokens is decided once the whole file is read.
        self._undecided: list[Annotation] = []
        self._homes: list[range | None] = []

    def add(self, place: str, record: dict[str, Any]) -> None:
        source, fields = self._source, self._fields
        text, lines = fields.optional(record, "text", str, place), self._tokens(place, record)
        if text is None and "text" in fields.declared:
            raise fields.missing(record, "text", place)
        name = self._name(place, record, has_content=text is not None or lines is not None)
        source.texts[name] = text
        if lines is not None and (tags := self._tags(place, record, lines)) is not None:
            pairs = zip(add_text(source, name, lines), tags, strict=True)
            self._tagged += [TaggedSentence(place, name, *pair) for pair in pairs]
        elif lines is not None:
            self._add_undecided(place, name, record, lines)
        elif self._layout.offsets in ("tokens", "tokens-inclusive"):
            raise fields.missing(record, "tokens", place)
        else:
            source.annotations += self._spans(place, name, self._items(place, record))
        if "token_offsets" in record:
            source.tokens[name] = _token_offsets(record["token_offsets"], text, place)
        if half := re.search(
            "[\ud800-\udfff]", source.texts[name] or "".join(map("".join, lines or ()))
        ):
            raise SpanrefError(f"{place}: the text has half a surrogate pair at {half.start()}")

    def finished(self, path: object) -> Source:
        source, offsets = self._source, self._layout.offsets
        words = {name: [w for line in own for w in line] for name, own in self._lines.items()}
        if offsets is None and self._undecided:
            offsets = likeliest(self._undecided, source.texts, words)
        by_token = offsets in ("tokens", "tokens-inclusive")
        for name, lines in self._lines.items():
            if by_token or source.texts[name] is None:
                add_text(source, name, lines)
        for item, home in zip(self._undecided, self._homes, strict=True):
            if by_token and home is not None and item.span.start not in home:
                raise SpanrefError(
                    f"{item.place}: token {item.span.start} is not in the sentence that lists it. "
                    "Offsets must count from the start of the document."
                )
            if by_token:
                item = from_tokens(
                    item, words, source.tokens[item.document_id], offsets != "tokens"
                )
            source.annotations.append(item)
        if self._tagged:
            add_tags(source, self._tagged, self._layout, path)
        source.in_characters = by_token or bool(self._tagged)
        return source

    def _name(self, place: str, record: dict[str, Any], has_content: bool) -> str:
        source, name = self._source, self._fields.optional(record, "id", str, place)
        if not source.texts:
            source.numbered = name is None and has_content and "id" not in self._fields.declared
        if source.numbered and name is not None:
            raise SpanrefError(f"{place}: it has an id, but the first document has none")
        if source.numbered:
            return str(len(source.texts) + 1)
        if name is None:
            raise self._fields.missing(record, "id", place)
        if name in source.texts:
            raise SpanrefError(f"{place}: document {name!r} appears twice")
        return name

    def _tokens(self, place: str, record: dict[str, Any]) -> list[list[str]] | None:
        """None also for tokens that are objects, which come with offsets in characters."""
        fields, tokens = self._fields, self._fields.find(record, "tokens")
        if tokens is None and fields.declared.keys() & {"tokens", "tags"}:
            raise fields.missing(record, "tokens", place)
        if not isinstance(tokens, list) or any(isinstance(own, dict) for own in tokens):
            return None
        lines = tokens if _is_nested(tokens) else [tokens]
        if not all(isinstance(word, str) and word for line in lines for word in line):
            raise SpanrefError(f"{place}: each token must be a string, and none empty")
        return lines

    def _tags(
        self, place: str, record: dict[str, Any], lines: list[list[str]]
    ) -> list[list[str]] | None:
        """None if its spans are the better source."""
        fields, tags = self._fields, self._fields.find(record, "tags")
        if "tags" in fields.declared:
            tags = fields.required(record, "tags", list, place)
        elif "spans" in fields.declared or not isinstance(tags, list):
            return None
        rows = tags if _is_nested(tags) else [tags]
        if "tags" not in fields.declared and (spans := fields.find(record, "spans")) is not None:
            flat = [tag for row in rows for tag in row]
            # A span such as [0, 2, "PER"] mixes types, and tags do not.
            are_tags = {*map(type, flat)} in ({str}, {int})
            if not are_tags or (spans is not tags and fields.find(record, "text") is not None):
                return None
        if [*map(len, rows)] != [*map(len, lines)]:
            counts = f"{sum(map(len, rows))} tags for {sum(map(len, lines))} tokens"
            raise SpanrefError(f"{place}: its tags and tokens do not pair up ({counts})")
        named = [[self._named(tag, place) for tag in row] for row in rows]
        if strays := [tag for row in named for tag in row if not TAG.fullmatch(tag)]:
            message = f"{place}: expected tags such as O, B-PER and I-PER"
            raise QuotingError(f"{message}; found {strays[0]!r}", message)
        return named

    def _named(self, label: Any, place: str) -> str:
        names = self._layout.tag_names
        if type(label) is not int:
            return self._fields.typed(label, "label", str, place).strip()
        if not 0 <= label < len(names):
            raise SpanrefError(
                f"{place}: class {label} has no name. List them all, in order, with --tag-names."
            )
        return names[label]

    def _items(self, place: str, record: dict[str, Any]) -> list[Any]:
        items = self._fields.find(record, "spans")
        # A dataset may store a list of objects as an object of lists.
        if isinstance(items, dict) and all(isinstance(own, list) for own in items.values()):
            if len({*map(len, items.values())}) != 1:
                raise SpanrefError(f"{place}: the columns of its spans differ in length")
            return [dict(zip(items, row, strict=True)) for row in zip(*items.values(), strict=True)]
        return self._fields.required(record, "spans", list, place)

    def _add_undecided(
        self, place: str, name: str, record: dict[str, Any], lines: list[list[str]]
    ) -> None:
        self._lines[name], items = lines, self._items(place, record)
        groups: list[tuple[Any, range | None]] = [(items, None)]
        by_sentence = _is_nested(items) and all(
            isinstance(x, list | dict) for own in items for x in own
        )
        if by_sentence and len(items) == len(lines):
            starts = [0, *accumulate(map(len, lines))]
            groups = [(own, range(*starts[n : n + 2])) for n, own in enumerate(items)]
        for own, home in groups:
            self._undecided += (found := [*self._spans(place, name, own)])
            self._homes += [home] * len(found)

    def _spans(self, place: str, name: str, items: list[Any]) -> Iterator[Annotation]:
        fields = self._fields
        for item in items:
            if isinstance(item, list) and len(item) >= 3:
                start, end = (
                    fields.typed(item[n], role, int, place)
                    for n, role in enumerate(("start", "end"))
                )
                labels, mention = item[2], None
            elif isinstance(item, dict):
                start, end = (fields.required(item, role, int, place) for role in ("start", "end"))
                labels, mention = (
                    fields.find(item, "label"),
                    fields.optional(item, "mention", str, place),
                )
                if labels in (None, []):
                    raise fields.missing(item, "label", place)
            else:
                raise SpanrefError(
                    f"{place}: a span is an object, or a list of start, end and label"
                )
            # spanref's own form counts characters by definition.
            self._source.foreign |= not (
                isinstance(item, dict) and item.keys() >= {"start", "label"}
            )
            for label in labels if isinstance(labels, list) else [labels]:
                yield Annotation(place, name, Span(start, end, self._named(label, place)), mention)


def _is_nested(items: list[Any]) -> bool:
    return bool(items) and all(isinstance(own, list) for own in items)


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
