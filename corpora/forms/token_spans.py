"""Records of tokens with a list of spans, as nested corpora are."""

from ..parsing.annotations import Source
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.record_shapes import has_tags, has_words
from ..parsing.records import RecordReader
from ..parsing.token_offsets import TokenSpans


@register_form
class TokensWithSpans(Form):
    name = "token-spans"
    general = True

    def recognises(self, file: InputFile) -> bool:
        return file.once(has_words) and not file.once(has_tags)

    def read(self, file: InputFile) -> Source:
        spans = TokenSpans(RecordReader(file))
        spans.add_all()
        return spans.finished(file.layout.offsets or spans.likeliest())
