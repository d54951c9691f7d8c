"""Setting a dotted key in a study file's content, as `--set` and each cell of a sweep do."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..settings.analyses import Analyses
from ..settings.files import Content, located, merged
from ..settings.sections import as_list
from ..settings.tasks import SHORT_FORMS

# The lists whose entries a key can reach by name, and the key that an entry's name defaults to.
NAMED_LISTS = {"models": "path", "baselines": "kind"}


def with_change(content: Content, dotted: str, value: Any, place: str) -> Content:
    """`place` is where errors say that the key was written."""
    keys: list[str] = [located(key, place, Path()) for key in dotted.split(".")]
    if keys[0] in Analyses.model_fields:
        return merged(content, _nested(keys, value))
    if _names_an_entry(content, keys):
        return _in_each_entry(content, keys[0], keys[1], _nested(keys[2:], value))
    if keys[0] == "tasks" and len(keys) > 3:
        content = _spelled_out(content, keys[2])
    # A task or prompt that only some parts have must not appear in the others.
    held = keys[0] in ("tasks", "prompts") and any(_has(g, keys[:2]) for g in _grids(content))
    return _in_each_grid(content, _nested(keys, value), keys[:2] if held else ())


def in_words(changes: Mapping[str, Any]) -> list[str]:
    return [
        f"{key} = {json.dumps(value, ensure_ascii=False, default=str)}".replace('"', "")
        for key, value in changes.items()
    ]


def leaves(dotted: str, value: Any) -> Iterator[tuple[str, ...]]:
    """The path of each single setting that a change reaches."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from leaves(f"{dotted}.{key}", item)
    else:
        yield tuple(dotted.split("."))


def overlap(a: Sequence[str], b: Sequence[str]) -> bool:
    """Whether one path is the other, or leads to it."""
    return all(left == right or "*" in (left, right) for left, right in zip(a, b, strict=False))


def _nested(keys: Sequence[str], value: Any) -> Any:
    for key in reversed(keys):
        value = {key: value}
    return value


def _entries(grid: Content, key: str) -> list[tuple[str, Content]]:
    """Each with its name, and as a mapping."""
    written = as_list(grid.get(key, []))
    entries = [e if isinstance(e, dict) else {"name": e, NAMED_LISTS[key]: e} for e in written]
    return [(entry.get("name", entry.get(NAMED_LISTS[key], "")), entry) for entry in entries]


def _names_an_entry(content: Content, keys: Sequence[str]) -> bool:
    if keys[0] not in NAMED_LISTS or len(keys) < 3:
        return False
    names = (name for grid in _grids(content) for name, _ in _entries(grid, keys[0]))
    return any(keys[1] in (name, "*") for name in names)


def _in_each_entry(content: Content, key: str, wanted: str, change: Content) -> Content:
    if "parts" in content:
        parts = [_in_each_entry(part, key, wanted, change) for part in content["parts"]]
        return content | {"parts": parts}
    entries = [
        merged({"name": name} | entry, change) if wanted in (name, "*") else entry
        for name, entry in _entries(content, key)
    ]
    return content | {key: entries} if entries else content


def _spelled_out(content: Content, key: str) -> Content:
    """With each task's `key` as a mapping, so that setting one entry of it keeps the others."""
    if "parts" in content:
        return content | {"parts": [_spelled_out(part, key) for part in content["parts"]]}
    tasks = {name: dict(task) for name, task in content["tasks"].items()}
    for task in tasks.values():
        if key in SHORT_FORMS and task.get(key) is not None:
            task[key] = SHORT_FORMS[key](task[key])
    return content | {"tasks": tasks}


def _grids(content: Content) -> Iterator[Content]:
    if "parts" not in content:
        yield content
    for part in content.get("parts", ()):
        yield from _grids(part)


def _has(content: Any, keys: Sequence[str]) -> bool:
    return not keys or (
        isinstance(content, dict) and keys[0] in content and _has(content[keys[0]], keys[1:])
    )


def _in_each_grid(content: Content, change: Content, needed: Sequence[str]) -> Content:
    if "parts" in content:
        return content | {"parts": [_in_each_grid(p, change, needed) for p in content["parts"]]}
    if "formats" in change:
        for key in ("grounders", "format_parameters"):
            by_format, kept = content.get(key, {}), as_list(change["formats"])
            content = content | {key: {f: by_format[f] for f in by_format if f in kept}}
    if "prompts" in change:
        content = {"prompts": {"default": {}}} | content
    return merged(content, change) if _has(content, needed) else content
