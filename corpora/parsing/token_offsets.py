"""Spans in records that have tokens, whose offsets may count tokens or characters."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain
from typing import Any

from ..errors import QuotingError, SpanrefError
from .annotations import Annotation, Source
from .layout import Offsets
from .record_shapes import are_words, is_nested
from .records import Entry, RecordReader
from .tokens import Tokenised, TokenOffsets, add_texts, covered

# In a larger file, inclusive ends would show themselves by a span of one token.
_FEW_SPANS = 20


class TokenSpans:
    """What the offsets count is decided once the whole file is read."""

    def __init__(self, reader: RecordReader) -> None:
        self._reader = reader
        self._documents: list[Tokenised] = []
        self._words: dict[str, list[str]] = {}
        self._annotations: list[Annotation] = []
        # For each annotation, the tokens of the sentence that lists it.
        self._homes: list[range | None] = []

    def add_all(self) -> None:
        reader = self._reader
        for entry in reader.entries():
            items = reader.span_items(entry)
            counts_characters = entry.text is not None and reader.file.layout.offsets is None
            if counts_characters and not are_words(reader.fields.find(entry.record, "tokens")):
                reader.source.annotations += reader.annotations(entry, items)
                continue
            sentences = reader.required_sentences(entry)
            groups: list[tuple[list[Any], range | None]] = [(items, None)]
            by_sentence = is_nested(items) and all(
                isinstance(item, list | dict) for group in items for item in group
            )
            if by_sentence and len(items) == len(sentences):
                starts = [0, *accumulate(map(len, sentences))]
                groups = [(group, range(*starts[n : n + 2])) for n, group in enumerate(items)]
            self.add_document(entry, sentences)
            for group, home in groups:
                self.add_spans([*reader.annotations(entry, group)], home)

    def add_document(self, entry: Entry, sentences: list[list[str]]) -> None:
        self._documents.append(Tokenised(entry.place, entry.id, sentences, entry.text))
        self._words[entry.id] = [*chain.from_iterable(sentences)]

    def add_spans(self, annotations: list[Annotation], home: range | None = None) -> None:
        self._annotations += annotations
        self._homes += [home] * len(annotations)

    def likeliest(self, usual: Offsets | None = None) -> Offsets | None:
        """One bad row must not decide how the others are read. `usual` settles a small tie."""
        annotations, texts = self._annotations, self._reader.source.texts
        if not annotations:
            return None

        def fits_text(item: Annotation) -> bool:
            start, end, text = item.span.start, item.span.end, texts[item.document_id] or ""
            return 0 <= start < end <= len(text) and _agrees(text[start:end], item.mention)

        misfits: dict[Offsets, int] = {
            "tokens": sum(not _fits(item, self._words, False) for item in annotations),
            "tokens-inclusive": sum(not _fits(item, self._words, True) for item in annotations),
        }
        if all(texts[item.document_id] is not None for item in annotations):
            misfits["characters"] = sum(not fits_text(item) for item in annotations)
        ranked = sorted(misfits, key=lambda kind: misfits[kind])
        margin = max(1, len(annotations) // 100)
        close = [kind for kind in ranked if misfits[kind] - misfits[ranked[0]] < margin]
        if len(close) == 1:
            return ranked[0]
        if usual in close and len(annotations) < _FEW_SPANS:
            return usual
        raise SpanrefError(
            f"{annotations[0].place}: the file does not show what its offsets count. Set "
            f"{self._reader.file.flag('offsets')} to {' or '.join(close)}."
        )

    def finished(self, offsets: Offsets | None) -> Source:
        source = self._reader.source
        if offsets in ("tokens", "tokens-inclusive"):
            found = zip(self._words, add_texts(source, self._documents), strict=True)
            self._add_by_token(dict(found), inclusive=offsets == "tokens-inclusive")
            source.in_characters = True
            source.options.add("offsets")
        else:
            add_texts(source, [document for document in self._documents if document.text is None])
            source.annotations += self._annotations
        if offsets:
            source.columns["offsets"] = offsets
        return self._reader.finished("text", "tokens", "spans")

    def _add_by_token(self, tokens: Mapping[str, TokenOffsets], *, inclusive: bool) -> None:
        source = self._reader.source
        for item, home in zip(self._annotations, self._homes, strict=True):
            first, end, _ = item.span
            if home is not None and first not in home:
                raise SpanrefError(
                    f"{item.place}: token {first} is not in the sentence that lists it. "
                    "Offsets must count from the start of the document."
                )
            if not _fits(item, self._words, inclusive):
                raise _misfit(item, self._words[item.document_id], inclusive)
            if span := covered(item.span._replace(end=end + inclusive), tokens[item.document_id]):
                source.annotations.append(item._replace(span=span, mention=None))
            else:
                source.leave_out("spans of empty tokens", item.place)


def _misfit(item: Annotation, words: Sequence[str], inclusive: bool) -> SpanrefError:
    first, end, _ = item.span
    message = f"{item.where}: {first}-{end}"
    if not 0 <= first < end + inclusive <= len(words):
        return SpanrefError(f"{message} is not a span of its {len(words)} tokens")
    found = " ".join(words[first : end + inclusive])
    return QuotingError(
        f"{message} are the tokens {found!r}, but the file records {item.mention!r}",
        f"{message} are not the tokens that the file records",
    )


def _fits(item: Annotation, words: Mapping[str, Sequence[str]], inclusive: bool) -> bool:
    tokens, first, end = words[item.document_id], item.span.start, item.span.end + inclusive
    return 0 <= first < end <= len(tokens) and _agrees("".join(tokens[first:end]), item.mention)


def _agrees(found: str, mention: str | None) -> bool:
    return mention is None or "".join(found.split()) == "".join(mention.split())
