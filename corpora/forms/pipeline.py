"""What the token-classification pipeline of transformers returns."""

import unicodedata
from collections.abc import Iterable
from typing import Any

import regex
from rapidfuzz.fuzz import ratio

from ..errors import SpanrefError
from ..files import Record
from ..parsing.annotations import Annotation, Source
from ..parsing.confidences import mean_confidence
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.names import restored
from ..parsing.notation import is_tag
from ..parsing.record_shapes import usual_fields
from ..parsing.records import RecordReader
from ..text.tags import OUTSIDE

_NAMES = {"label": ("entity_group", "entity"), "mention": ("word",)}
_UNKNOWN = regex.compile(r"\[UNK\]|<unk>|\ufffd")
_ADDED = regex.compile(r"[\s#▁ĠĊ\p{M}]")
# In percent. Tokenizers alter a word a little, and that of another text is far less like it.
_LEAST_LIKENESS = 60


@register_form
class Pipeline(Form):
    name = "pipeline"

    def recognises(self, file: InputFile) -> bool:
        values = [value for _, value in file.values]
        if not file.records:
            lists = [value for value in values if isinstance(value, list)]
            return file.predicted and 0 < len(lists) == len(values) and _are_its_items(lists, True)
        if _is_its_item(values[0]):
            return file.predicted
        fields = file.once(usual_fields)
        return _are_its_items((fields.find(record, "spans") for record in values), False)

    def read(self, file: InputFile) -> Source:
        reader = RecordReader(file, _records(file), _NAMES)
        entries = [*reader.entries()]
        source, known = reader.source, file.known_texts
        meant = restored(source.texts, known)
        if source.numbered and len(entries) == len(known):
            meant = dict(zip(source.texts, known, strict=True))
        for entry in entries:
            items = reader.span_items(entry)
            if not all(_is_its_item(item) and item.get("start") is not None for item in items):
                raise SpanrefError(
                    f"{entry.place}: expected a 'word', 'start' and 'end' in each entity. Only a "
                    "fast tokenizer gives offsets."
                )
            text = entry.text or known.get(meant.get(entry.id, entry.id), "")
            pieces = [_checked(own, text) for own in reader.annotations(entry, items)]
            for found in _grouped(pieces, items):
                start, end, mention = found.span.start, found.span.end, found.span.mention(text)
                start += len(mention) - len(mention.lstrip())
                if 0 <= start == end <= len(text):
                    source.leave_out("entities of white space alone", entry.place)
                else:
                    source.annotations.append(found._replace(span=found.span._replace(start=start)))
        source.foreign = False  # Python counts characters.
        return reader.finished("text", "spans")


def _is_its_item(item: Any) -> bool:
    return isinstance(item, dict) and "word" in item and not item.keys().isdisjoint(_NAMES["label"])


def _are_its_items(lists: Iterable[Any], if_all_are_empty: bool) -> bool:
    first = next((own for own in lists if own), None)
    return if_all_are_empty if first is None else isinstance(first, list) and _is_its_item(first[0])


def _records(file: InputFile) -> list[Record]:
    """For several texts it returns a list of lists, and for one text a list."""
    if file.records and not _is_its_item(file.records[0][1]):
        return file.records
    lists = [(str(file.path), [item for _, item in file.records])] if file.records else file.values
    if len(lists) != len(file.corpus):
        raise SpanrefError(
            f"{file.path}: {len(lists)} lists of entities, but the corpus has {len(file.corpus)} "
            "documents. Give one list for each, in order."
        )
    pairs = zip(lists, file.corpus, strict=True)
    return [(place, {"id": document.id, "spans": items}) for (place, items), document in pairs]


def _checked(item: Annotation, text: str) -> Annotation:
    """It keeps its word only if that is unlike the text, so that it is refused later."""
    found, word = item.span.mention(text), item.mention or ""
    is_in_bytes = not found.isascii() and all("!" <= sign <= "\u0143" for sign in word)
    is_unspelled = is_in_bytes or _UNKNOWN.search(word) or not _loosely(word)
    fits = is_unspelled or ratio(_loosely(word), _loosely(found)) >= _LEAST_LIKENESS
    return item._replace(mention=None) if fits else item


def _loosely(word: str) -> str:
    return _ADDED.sub("", unicodedata.normalize("NFKD", _ADDED.sub("", word).casefold()))


def _grouped(pieces: list[Annotation], items: list[dict[str, Any]]) -> list[Annotation]:
    """Without an aggregation strategy it gives each token, with a tag and its number."""
    if len(pieces) != len(items) or not all(type(item.get("index")) is int for item in items):
        return [piece for piece in pieces if piece.span.label != OUTSIDE]
    spans: list[Annotation] = []
    follows, tokens = None, list[Annotation]()
    for piece, item in zip(pieces, items, strict=True):
        tag = piece.span.label
        prefix, label = (tag[0], tag[2:]) if is_tag(tag) else ("I", tag)
        goes_on = prefix in "IEL" or str(item["word"]).startswith("##")
        if goes_on and follows == (item["index"], label):
            whole = spans[-1].span._replace(end=piece.span.end)
            tokens.append(piece)
            mention, score = spans[-1].mention or piece.mention, mean_confidence(tokens)
            spans[-1] = spans[-1]._replace(span=whole, mention=mention, confidence=score)
        elif tag != OUTSIDE:
            tokens = [piece]
            spans.append(piece._replace(span=piece.span._replace(label=label)))
        follows = None if prefix in "OELSU" else (item["index"] + 1, label)
    return spans
