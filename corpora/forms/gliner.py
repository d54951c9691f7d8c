"""GLiNER's training data: tokens, and spans of them whose ends are inclusive."""

from ..parsing.annotations import Source
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.record_shapes import are_tags
from ..parsing.records import RecordReader
from ..parsing.token_offsets import TokenSpans


@register_form
class Gliner(Form):
    name = "gliner"

    def recognises(self, file: InputFile) -> bool:
        if not {"tokenized_text", "ner"} <= file.keys or "tags" in file.layout.fields:
            return False
        return not any(are_tags(record.get("ner")) for _, record in file.records)

    def read(self, file: InputFile) -> Source:
        names = {"tokens": ("tokenized_text",), "spans": ("ner",)}
        spans = TokenSpans(RecordReader(file, names=names))
        spans.add_all()
        return spans.finished(file.layout.offsets or "tokens-inclusive")
