"""DyGIE++ and PURE: sentences of tokens, each with its spans. Ends are inclusive."""

from ..parsing.annotations import Source
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.record_shapes import has_tags, is_nested
from ..parsing.records import RecordReader
from ..parsing.token_offsets import TokenSpans


@register_form
class DyGie(Form):
    name = "dygie"

    def recognises(self, file: InputFile) -> bool:
        if "sentences" not in file.keys or not file.keys & {"ner", "predicted_ner"}:
            return False
        tokens = (record.get("sentences") for _, record in file.records)
        has_sentences = any(isinstance(value, list) and is_nested(value) for value in tokens)
        return has_sentences and not file.once(has_tags)

    def read(self, file: InputFile) -> Source:
        spans = TokenSpans(RecordReader(file))
        spans.add_all()
        if file.predicted and "predicted_ner" in file.keys:
            return spans.finished(file.layout.offsets or "tokens-inclusive")
        # Other corpora borrow these keys, and some of them have exclusive ends.
        return spans.finished(file.layout.offsets or spans.likeliest(usual="tokens-inclusive"))
