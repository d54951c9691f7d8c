"""A form of corpus file."""

import re
from collections.abc import Iterator

from spanref.corpora import Document, Form, InputFile, Span, register_form


@register_form
class Marked(Form):
    """A document a line, with mentions written as <Brindle:LOC>."""

    name = "marked"

    def recognises(self, file: InputFile) -> bool:
        return file.path.suffix == ".marked"

    def read(self, file: InputFile) -> Iterator[Document]:
        for number, line in enumerate(filter(None, file.lines), 1):
            spans = []
            while found := re.search(r"<([^<>]+):(\w+)>", line):
                spans.append(Span(found.start(), found.start() + len(found[1]), found[2]))
                line = line[: found.start()] + found[1] + line[found.end() :]
            yield Document(str(number), line, tuple(spans))
