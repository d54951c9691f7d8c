"""The files of a finished job."""

import json
import os
import platform
from collections.abc import Collection, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from ...corpora import Query
from ...scorers import Generation
from ..engines.base import Completion
from .keys import file_digest
from .store import GENERATIONS, RECORD, write_versioned


def as_generations(
    numbered: Sequence[tuple[Query, int]], completions: Sequence[Completion]
) -> list[Generation]:
    return [
        Generation(query.document_id, done.text, done.finish_reason, number, query.start, query.end)
        for (query, number), done in zip(numbered, completions, strict=True)
    ]


def write_generations(
    folder: Path, numbered: Sequence[tuple[Query, int]], completions: Sequence[Completion]
) -> dict[str, Any]:
    """Returns what the record says of them."""
    tokens = [{"prompt_tokens": c.prompt_tokens, "output_tokens": c.tokens} for c in completions]
    # JSON from elsewhere can hold half a surrogate pair, which only its escape can store.
    with (folder / GENERATIONS).open("w", encoding="utf-8", errors="backslashreplace") as file:
        for generation, own in zip(as_generations(numbered, completions), tokens, strict=True):
            print(json.dumps(asdict(generation) | own, ensure_ascii=False), file=file)
    counts = {key: [own[key] for own in tokens] for key in tokens[0]}
    totals = {key: None if None in own else sum(filter(None, own)) for key, own in counts.items()}
    return totals | {"generations_sha256": file_digest(folder / GENERATIONS)}


def write_record(
    folder: Path, job: str, model: str, inputs: dict[str, Any], measured: dict[str, Any]
) -> None:
    record = {
        "id": job,
        "model": model,
        "inputs": inputs,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    write_versioned(folder / RECORD, record | measured)


def cpu_environment(libraries: Collection[str]) -> dict[str, Any]:
    hardware = f"{platform.machine()} CPU, {os.cpu_count()} cores"
    return {"hardware": hardware, "versions": versions(libraries)}


def versions(libraries: Collection[str]) -> dict[str, str]:
    installed = {item.name: item.version for item in metadata.distributions()}
    found = sorted({"spanref", *libraries} & installed.keys())
    return {"python": platform.python_version(), **{name: installed[name] for name in found}}
