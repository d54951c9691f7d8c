"""A file or folder that is being read. It is decoded and parsed once, for all the forms."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar

from ..errors import SpanrefError
from ..files import Record, json_values, read_text
from ..model import Document
from .hugging_face import is_dataset, read_rows
from .layout import Layout

T = TypeVar("T")
Purpose = Literal["corpus", "predictions", "answers", "against", "test"]

JSON_SUFFIXES = (".jsonl", ".jsonlines", ".ndjson", ".json")
DOC_BIN = ".spacy"
_OPENS_AS_JSON = re.compile(r'\s*(\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*"[^\n]*",\s*\{)')
# The command line's options for one file alone, where a command reads several.
_FLAGS: dict[Purpose, dict[str, str]] = {
    "corpus": {},
    "predictions": {
        "form": "--predicted-form",
        "offsets": "--predicted-offsets",
        "field": "--predicted-field",
        "tag_column": "--predicted-column",
        "rename": "--predicted-rename",
    },
    "answers": {name: f"--predicted-{name}" for name in ("form", "field", "rename")},
    "against": {name: f"--against-{name}" for name in ("form", "texts", "split")},
    "test": {name: f"--test-{name}" for name in ("form", "texts", "split")},
}


@dataclass
class InputFile:
    """What a form is handed. `path`, `text`, `lines` and `records` are public."""

    path: Path
    layout: Layout = field(default_factory=Layout)
    purpose: Purpose = "corpus"
    known_texts: Mapping[str, str] = field(default_factory=dict)
    corpus: Sequence[Document] = ()  # What predictions are for, in the order of its file.
    is_in_a_folder: bool = False
    _results: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def predicted(self) -> bool:
        return self.purpose == "predictions"

    @cached_property
    def is_dataset(self) -> bool:
        return is_dataset(self.path)

    @cached_property
    def text(self) -> str:
        """Empty for a folder, a dataset or spaCy's binary file."""
        is_binary = self.is_dataset or self.path.suffix.lower() == DOC_BIN
        return "" if is_binary or self.path.is_dir() else read_text(self.path)

    @cached_property
    def lines(self) -> list[str]:
        """All of them, without their ends."""
        return self.text.replace("\r\n", "\n").replace("\r", "\n").split("\n")

    @cached_property
    def is_structured(self) -> bool:
        """Whether it is JSON or a dataset."""
        if self.path.suffix.lower() in JSON_SUFFIXES and not self.path.is_dir():
            return True
        return self.is_dataset or bool(_OPENS_AS_JSON.match(self.text))

    @cached_property
    def values(self) -> list[tuple[str, Any]]:
        """Each JSON value or row of a dataset, with its place."""
        if self.is_dataset:
            return [*read_rows(self.path, self.layout)]
        return json_values(self.text, self.path) if self.is_structured else []

    @cached_property
    def records(self) -> list[Record]:
        """Each JSON object or row of a dataset, with its place. Empty for any other file."""
        return self.values if all(isinstance(value, dict) for _, value in self.values) else []

    @cached_property
    def keys(self) -> set[str]:
        """Those that any record has."""
        return {key for _, record in self.records for key in record}

    def required_records(self) -> list[Record]:
        if not self.is_structured:
            raise SpanrefError(f"{self.path}: expected JSON")
        if not self.records and self.values:
            place = next(place for place, value in self.values if not isinstance(value, dict))
            raise SpanrefError(f"{place}: expected a JSON object")
        return self.records

    def once(self, work: Callable[["InputFile"], T]) -> T:
        """Keeps the result of work that both recognising and reading need."""
        if work not in self._results:
            self._results[work] = work(self)
        return self._results[work]

    def place(self, line: int) -> str:
        return f"{self.path}, line {line}"

    def flag(self, option: str) -> str:
        """The command line's name for an option, as it applies to this file."""
        return _FLAGS[self.purpose].get(option) or f"--{option.replace('_', '-')}"
