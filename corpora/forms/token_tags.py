"""Records of tokens with a tag for each, as most Hugging Face datasets are."""

from ..errors import SpanrefError
from ..parsing.annotations import Source
from ..parsing.form import Form, register_form
from ..parsing.input_file import InputFile
from ..parsing.record_shapes import has_tags, has_words, is_nested
from ..parsing.records import RecordReader
from ..parsing.tagged import add_tagged_documents
from ..parsing.tokens import Tokenised


@register_form
class TokenTags(Form):
    name = "token-tags"
    general = True

    def recognises(self, file: InputFile) -> bool:
        return file.once(has_words) and file.once(has_tags)

    def read(self, file: InputFile) -> Source:
        reader, documents, tags = RecordReader(file), [], []
        for entry in reader.entries():
            place, sentences = entry.place, reader.required_sentences(entry)
            values = reader.fields.required(entry.record, "tags", list, place)
            rows = values if is_nested(values) else [values]
            if [*map(len, rows)] != [*map(len, sentences)]:
                counts = f"{sum(map(len, rows))} tags for {sum(map(len, sentences))} tokens"
                raise SpanrefError(f"{place}: its tags and tokens do not pair up ({counts})")
            documents.append(Tokenised(place, entry.id, sentences, entry.text))
            tags.append([(place, [reader.label(tag, place) for tag in row]) for row in rows])
        add_tagged_documents(reader.source, documents, tags, file)
        return reader.finished("text", "tokens", "tags")
