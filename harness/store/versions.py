"""Reading and writing the store's JSON files, and migrating those of earlier releases."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from ...corpora import SpanrefError
from ...corpora.errors import validating
from ...corpora.files import read_text
from ...experiments.design.votes import joined_name
from .files import write_atomically

FORMAT_VERSION = 1

M = TypeVar("M", bound=BaseModel)


def write_stored(path: Path, content: BaseModel) -> None:
    write_atomically(path, stored_form(content))


def stored_form(content: BaseModel) -> str:
    fields = content.model_dump(mode="json", exclude_unset=True)
    return json.dumps({"format_version": FORMAT_VERSION, **fields}, indent=1)


def read_stored(path: Path, kind: type[M]) -> M:
    try:
        content = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise SpanrefError(f"{path}: damaged at line {error.lineno}: {error.msg}") from None
    version = content.pop("format_version", None) if isinstance(content, dict) else None
    if type(version) is not int:
        raise SpanrefError(f"{path}: damaged, or not written by spanref: it has no format_version")
    if version != FORMAT_VERSION:
        raise SpanrefError(
            f"{path}: stored in format {version}, and this spanref reads {FORMAT_VERSION}. Upgrade."
        )
    # What is too damaged to migrate is left for the validation to name.
    with suppress(AttributeError, LookupError, TypeError):
        _migrate(content)
    with validating(f"{path}: damaged"):
        return kind.model_validate(content)


def _migrate(content: dict[str, Any]) -> None:
    """Adds what earlier releases left out, where a field's default cannot stand for it."""
    # A vote among several training sizes was named for the whole training set.
    for vote in content.get("votes", ()):
        size = joined_name(at["training_size"] for at, _ in vote["voters"])
        sides = (side for own in content["contrasts"] for side in (own["a"], own["b"]))
        for at in [vote["at"], *(side for side in sides if side == vote["at"])]:
            at["training_size"] = size
    # A manifest's runs did not say how they were served, and only local ones had no `engine`.
    for run in content.get("runs", ()):
        if "concurrency" not in run:
            part = content["parts"][run["conditions"][0]["study"]]
            generation = part["settings"]["generation"]
            if run.get("engine") in (None, "server"):
                run["concurrency"] = generation["concurrency"]
            if "engine" not in run:
                run |= {"engine": part["engine"], "draft_tokens": generation.get("draft_tokens", 0)}
