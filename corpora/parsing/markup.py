"""What the forms in XML share."""

import re

from ..errors import SpanrefError
from .input_file import InputFile

# Declarations and comments, which come before the first element.
_PROLOG = re.compile(r"(?:\s*(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>))*+\s*", re.DOTALL)
_ELEMENT = re.compile(r"<([^\W\d][\w:.-]*)(?=[\s/>])")


def root_of(file: InputFile) -> str | None:
    """The name of its first element, if it opens as XML does."""
    found = _ELEMENT.match(file.text, end_of_prolog(file.text))
    return found[1] if found else None


def end_of_prolog(text: str) -> int:
    found = _PROLOG.match(text)
    return found.end() if found else 0


def without_entities(file: InputFile) -> str:
    """Its text. An entity of its own could expand without bound, or read another file."""
    if "<!ENTITY" in file.text:
        raise SpanrefError(f"{file.path}: it declares entities of its own, which are not read")
    return file.text
