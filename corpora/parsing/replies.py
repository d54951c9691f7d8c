"""A model's answer as a file records it, and the usual names of its fields."""

import re
from collections.abc import Collection, Mapping
from types import MappingProxyType
from typing import NamedTuple

from ..errors import SpanrefError, listing
from .fields import plain_name
from .input_file import InputFile
from .logprobs import Logprobs

# Spreadsheets write these for a missing value.
BLANK = frozenset({"", "none", "null", "nan", "na"})
ERROR = "error"
NUMBERS = ("query", "start", "end")
_GENERATED = (
    *("prediction", "predict", "pred", "predicted", "predicted_text", "predicted_output"),
    *("generation", "generated", "generated_text", "hypothesis", "model_output", "llm_output"),
    *("model_response", "llm_response", "model_answer", "llm_answer"),
)
USUAL = {
    "id": ("id", "doc_id", "document_id", "filename"),
    "output": ("output", *_GENERATED, "response", "completion"),
    "finish_reason": ("finish_reason", "stop_reason", "done_reason", "finishreason"),
    "label": ("label", "entity_type"),
    "input": ("input", "text", "source", "prompt"),
    ERROR: (ERROR,),
    **{key: (key,) for key in NUMBERS},
}
_OF_A_REFERENCE = re.compile(r"(^|[_.])(gold|true|truth|ref|reference|target|expected)s?([_.]|$)")


class Usage(NamedTuple):
    """The tokens of one answer. Those of the `output` include those of any `reasoning`."""

    prompt: int | None = None
    output: int | None = None
    reasoning: int | None = None


class Reply(NamedTuple):
    """One answer in a file. `place` says where, and `output` is None if it has no content.

    One with no `id` is paired by position, and checked against its `input`. `others` has the
    record's further texts, any of which may be the real answer beside a reference.
    """

    place: str
    id: str | None
    output: str | None
    finish_reason: str | None = None
    query: int = 0
    start: int | None = None
    end: int | None = None
    label: str | None = None
    input: str | None = None
    usage: Usage = Usage()
    others: Mapping[str, str] = MappingProxyType({})
    logprobs: Logprobs | None = None
    offers_logprobs: bool = False  # Also where they could not be read.


def names_a_reference(key: str) -> bool:
    return bool(_OF_A_REFERENCE.search(plain_name(key)))


def is_error(value: object) -> bool:
    """Whether a line's `error` field reports one."""
    if isinstance(value, str):
        return value.strip().lower() not in {*BLANK, "false", "0", "no"}
    return value is True or (isinstance(value, dict | list) and bool(value))


def check_one_output(file: InputFile, keys: Collection[str]) -> None:
    """In a file for training, `output` is the reference. `keys` are those that hold text."""
    named = [key for key in keys if plain_name(key) in ("output", *_GENERATED)]
    if len({*map(plain_name, named)}) > 1 and "output" not in file.layout.fields:
        raise which_output(file, f"{listing(sorted(named))} may each hold the model's answer")


def which_output(file: InputFile, doubt: str) -> SpanrefError:
    remedy = f"Choose with {file.flag('field')} output=NAME, or `fields` in a study."
    return SpanrefError(f"{file.path}: {doubt}. {remedy}")
