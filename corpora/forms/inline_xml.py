"""Texts whose mentions are elements: <ENAMEX TYPE="PER">Mara</ENAMEX>, or <PER>Mara</PER>."""

import re
from collections.abc import Collection, Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ..errors import SpanrefError
from ..model import Span
from ..parsing.annotations import Annotation, Source
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.markup import end_of_prolog, root_of, without_entities
from ..parsing.token_lines import token_lines

_LABELS = ("type", "label", "class", "category", "sem")
_MENTIONS = {"enamex", "timex", "numex", "ne", "entity", "ent", "rs", "name", "cons", "phi"}
# The outermost of the first kind that a file has are its documents.
_DOCUMENTS = ({"doc", "document", "article", "record"}, {"s", "sentence", "sent"}, {"p", "text"})
_IDS = ("id", "docno", "docid")
_LAYOUT = {"br", "lb", "pb", "w", "tok", "token", "title", "body", "b", "i", "u", "em", "hi"}
_LAYOUT |= {"sub", "sup", "italic", "bold", *_IDS}.union(*_DOCUMENTS)


@register_form
class InlineXml(Form):
    name = "inline-xml"
    general = True

    def recognises(self, file: InputFile) -> bool:
        if file.is_structured or "</" not in file.text:
            return False
        is_marked = root_of(file) or re.search(r"<(\w+)[^<>]{0,200}>[^<>]{1,200}</\1>", file.text)
        return bool(is_marked) and not file.once(token_lines).tag_columns

    def read(self, file: InputFile) -> Source:
        """Where no element holds the texts, each line is a document."""
        root, declared = _parsed(file), file.layout.fields.get("label")
        labels = _labels(root, (declared.lower(),) if declared else _LABELS, bool(declared))
        if not labels and not file.predicted and not file.is_in_a_folder:
            raise SpanrefError(f"{file.path}: no element in a text marks a mention")
        if _has_own_text(root) or any(child in labels for child in root):
            text, spans = _flattened(root, labels)
            parts = [*_lines(text, spans, file)]
        else:
            parts = [(_id_of(own), *_flattened(own, labels)) for own in _documents(root)]
        ids = {name for name, *_ in parts} - {None}
        source = Source(
            numbered=len(ids) < len(parts), in_characters=True, options={"fields.label"}
        )
        for number, (name, text, spans) in enumerate(parts, 1):
            name = str(number if source.numbered else name)
            place, lead = f"{file.path}, document {number}", len(text) - len(text.lstrip())
            source.texts[name] = text.strip()
            for span in spans:
                mention = span.mention(text)
                start = span.start + len(mention) - len(mention.lstrip()) - lead
                if mention.strip():
                    own = Span(start, start + len(mention.strip()), span.label)
                    source.annotations.append(Annotation(place, name, own, None))
                else:
                    source.leave_out("elements with no text", place)
        return source


def _parsed(file: InputFile) -> Element:
    """Under one root, since many such files have none. Names lose their case and namespace."""
    text = without_entities(file)
    at = end_of_prolog(text)
    lines = "\n" * text.count("\n", 0, at)
    try:
        root = ElementTree.fromstring(f"{lines}<_>{text[at:]}</_>")
    except ElementTree.ParseError as error:
        cause = str(error).partition(":")[0]
        raise SpanrefError(
            f"{file.place(error.position[0])}: not well-formed XML ({cause}). In a text, & is "
            "written &amp; and < is written &lt;."
        ) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {key.rpartition("}")[2].lower(): value for key, value in element.items()}
    return root


def _has_own_text(element: Element) -> bool:
    return any((text or "").strip() for text in (element.text, *(child.tail for child in element)))


def _labels(root: Element, keys: Collection[str], is_declared: bool) -> dict[Element, str]:
    """The elements that are mentions. Without a usual name, those are the ones inside a text."""

    def attribute(element: Element) -> str | None:
        return next((element.attrib[key].strip() for key in keys if key in element.attrib), None)

    inner = [element for element in root.iter() if element.tag.lower() not in _LAYOUT]
    usual = {own: label for own in inner if (label := attribute(own)) is not None}
    if is_declared:
        return usual
    holders = {own.tag for own in root.iter() if len(own) and _has_own_text(own)}
    found = {own: label for own, label in usual.items() if own.tag.lower() in _MENTIONS}
    named = {own.tag for own in found}
    in_a_text = set[Element]()
    for parent in root.iter():
        if parent.tag in holders or parent in in_a_text or parent in found:
            in_a_text.update(parent)
    others = [own for own in inner if own in in_a_text and own.tag not in named]
    return found | {own: usual.get(own, own.tag) for own in others if own in usual or not found}


def _documents(root: Element) -> list[Element]:
    for names in _DOCUMENTS:
        found, waiting = [], [*reversed(root)]
        while waiting:
            if (element := waiting.pop()).tag.lower() in names:
                found.append(element)
            else:
                waiting += reversed(element)
        if found:
            return found
    return [*root[0]] if len(root) == 1 and not _has_own_text(root[0]) else [*root]


def _id_of(document: Element) -> str | None:
    names = [*map(document.get, _IDS), *(c.text for c in document if c.tag.lower() in _IDS)]
    return next((name.strip() for name in names if name), None)


def _flattened(document: Element, labels: dict[Element, str]) -> tuple[str, list[Span]]:
    pieces, length, spans = [], 0, []
    waiting: list[tuple[Element, int | None]] = [(document, None)]
    while waiting:
        element, start = waiting.pop()
        if start is None:
            waiting += [(element, length), *((child, None) for child in reversed(element))]
            text = "" if element.tag.lower() in _IDS and element not in labels else element.text
        else:
            if element in labels:
                spans.append(Span(start, length, labels[element]))
            text = "" if element is document else element.tail
        pieces.append(text or "")
        length += len(text or "")
    return "".join(pieces), spans


def _lines(text: str, spans: list[Span], file: InputFile) -> Iterator[tuple[None, str, list[Span]]]:
    waiting = sorted(spans, reverse=True)
    for line in re.finditer(r".*\S.*", text):
        own = []
        while waiting and waiting[-1].start < line.end():
            span = waiting.pop()
            if span.end > line.end():
                raise SpanrefError(
                    f"{file.path}: a mention runs over a line's end, outside a <doc>"
                )
            own.append(Span(max(0, span.start - line.start()), span.end - line.start(), span.label))
        yield None, line[0], own
