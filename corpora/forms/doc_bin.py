"""spaCy's binary files of documents, as `DocBin` writes them."""

from ..errors import SpanrefError, listing
from ..model import Span
from ..parsing.annotations import Annotation, Source
from ..parsing.extras import optional_library, read_by_a_library
from ..parsing.form import Form, register_form
from ..parsing.input_file import DOC_BIN, InputFile

_ENTS = "ents"


@register_form
class DocBin(Form):
    name = "doc-bin"

    def recognises(self, file: InputFile) -> bool:
        return file.path.suffix.lower() == DOC_BIN and file.path.is_file()

    def read(self, file: InputFile) -> Source:
        spacy = optional_library("spacy", f"{file.path}: reading a DocBin", "spacy")
        with read_by_a_library(file.path, "a DocBin"):
            docs = [*spacy.tokens.DocBin().from_disk(file.path).get_docs(spacy.vocab.Vocab())]
            layers = [{**doc.spans, _ENTS: doc.ents} for doc in docs]
        layer = _layer(file, sorted({key for own in layers for key in own if len(own[key])}))
        source = Source(numbered=True, in_characters=True, options={"fields.spans"})
        source.columns["spans"] = layer
        is_annotated = [doc.has_annotation("ENT_IOB") for doc in docs]
        for number, (doc, own) in enumerate(zip(docs, layers, strict=True), 1):
            name, place = str(number), f"{file.path}, document {number}"
            if (
                layer == _ENTS
                and not (is_annotated[number - 1] or file.predicted)
                and any(is_annotated)
            ):
                source.leave_out("documents that nobody has annotated", place)
                continue
            source.texts[name] = doc.text
            source.tokens[name] = tuple((t.idx, t.idx + len(t)) for t in doc if t.text.strip())
            source.annotations += [
                Annotation(place, name, Span(span.start_char, span.end_char, span.label_), None)
                for span in own.get(layer, ())
            ]
        return source


def _layer(file: InputFile, filled: list[str]) -> str:
    """`ents`, or the key of a group of spans."""
    chosen = file.layout.fields.get("spans")
    if chosen in filled or (chosen is None and len(filled) < 2):
        return chosen or next(iter(filled), _ENTS)
    raise SpanrefError(
        f"{file.path}: it has spans under {listing(filled) or 'no key'}. Choose with "
        f"{file.flag('field')} spans=KEY."
    )
