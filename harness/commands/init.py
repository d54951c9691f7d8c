"""The `init` and `schema` commands: a first study for a corpus, and what an editor needs for it."""

import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import yaml
from jinja2 import StrictUndefined, Template

from ...corpora import Document, SpanrefError, read_corpus
from ...corpora.errors import unknown, validating
from ...corpora.files import read_text
from ...corpora.model import labels_of
from ...corpora.parsing.hugging_face import HUB
from ...corpora.plugins import loaded_plugins
from ...corpora.reading import renamed
from ...corpora.text.language import language_of
from ...experiments.settings.json_schema import json_schema
from ...experiments.settings.prompts import Language
from ...experiments.settings.tasks import CorpusFile, corpus_file
from ..catalogue import CATALOGUE
from ..store.files import write_atomically
from .convert import check_new_file

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SCHEMA_FILE = "spanref.schema.json"

Source = str | Path | Mapping[str, Any]

# A small model loses its place in a text that is much longer than an abstract.
_LONGEST_WHOLE, _WINDOW = 3000, 1000


def study_schema() -> dict[str, Any]:
    """The JSON Schema of study files, with the formats and taggers of any loaded plug-ins."""
    return json_schema(CATALOGUE)


def init_study(
    train: Source,
    test: Source | None = None,
    *,
    out: str | Path = "study.yaml",
    rename: Mapping[str, str] | None = None,
    model: str = SMALL_MODEL,
    language: Language | None = None,
) -> Path:
    """Write a commented study for a corpus, and its schema beside it. No study is overwritten.

    A corpus is a path or, as in a study, a mapping with `path` and the options for reading it.
    """
    check_new_file(out := Path(out))
    if language and language not in get_args(Language):
        raise SpanrefError(unknown("language", language, get_args(Language)))
    files = {split: _checked(f) for split, f in {"train": train, "test": test}.items() if f}
    splits = {split: renamed(_read(f), rename or {}, str(f.path)) for split, f in files.items()}
    documents = [document for found in splits.values() for document in found]
    if len(splits["train"]) < 2 or not labels_of(splits["train"]):
        raise SpanrefError(f"{files['train'].path}: training needs two documents, and a span")
    language = language or ("es" if language_of(d.text for d in documents) == "es" else "en")
    longest = max(len(document.text) for document in documents)
    template = Template(
        read_text(Path(__file__).with_name("study.yaml.jinja")),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        finalize=_as_yaml,
    )
    study = template.render(
        schema=_Unquoted(SCHEMA_FILE),
        plugins=[_relative(path, out) for path in loaded_plugins()],
        files={split: _as_written(file, out) for split, file in files.items()},
        sizes={split: len(found) for split, found in splits.items()},
        rename=dict(rename or {}),
        labels=labels_of(documents),
        longest=longest,
        window=_WINDOW,
        needs_window=longest > _LONGEST_WHOLE,
        model=_relative(Path(model), out) if Path(model).is_dir() else model,
        language=_Unquoted(language),
    )
    write_atomically(out.with_name(SCHEMA_FILE), json.dumps(study_schema(), indent=1))
    write_atomically(out, study)
    return out


def _checked(source: Source) -> CorpusFile:
    with validating():
        return CorpusFile.model_validate(corpus_file(source))


def _read(file: CorpusFile) -> list[Document]:
    return read_corpus(file.path, file.texts, layout=file.layout)


def _as_written(file: CorpusFile, study: Path) -> str | dict[str, Any]:
    keys = {
        key: _relative(value, study) if isinstance(value, Path) else value
        for key, value in file.model_dump(exclude_defaults=True).items()
    }
    return keys if len(keys) > 1 else keys["path"]


def _relative(path: Path, study: Path) -> str:
    if str(path).startswith(HUB):
        return str(path)
    return os.path.relpath(path.resolve(), study.parent.resolve())


class _Unquoted(str):
    """Our own text, which needs no quoting."""


def _as_yaml(value: Any) -> str:
    """On one line, and with every name quoted, so that it stays text."""
    if isinstance(value, _Unquoted):
        return value
    if isinstance(value, str):
        return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=math.inf).strip()
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_as_yaml(k)}: {_as_yaml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_as_yaml, value))}]"
    return json.dumps(value)
