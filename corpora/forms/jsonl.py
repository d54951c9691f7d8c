"""Records of a text and its spans, spanref's own among them."""

from ..parsing.annotations import Source
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.record_shapes import has_words, usual_fields
from ..parsing.records import RecordReader


@register_form
class JsonLines(Form):
    name = "jsonl"
    general = True
    suffixes = (".jsonl",)

    def recognises(self, file: InputFile) -> bool:
        if not file.records:  # A system that found nothing may write an empty file.
            return file.is_structured and not file.values
        fields = file.once(usual_fields)
        has_spans = "spans" in fields.declared or bool(fields.keys(file.keys, "spans"))
        return has_spans and not file.once(has_words)

    def read(self, file: InputFile) -> Source:
        return RecordReader(file).read_spans()
