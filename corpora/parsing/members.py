"""The files of a folder that is one corpus."""

import re
from dataclasses import replace
from pathlib import Path

from ..errors import SpanrefError, listing
from .form import FOLDER
from .input_file import InputFile

_SPLIT = re.compile(
    r"(?<![a-z])(train|dev|val|test)(?:ing|id|idation|el|elopment|[ab]|set)?(?![a-z])"
)
_OF_NO_CORPUS = re.compile(r"(?i)(readme|licen[cs]e|changelog|typesystem)\b")


def members_of(folder: InputFile) -> list[InputFile]:
    """Those at any depth, by their paths. A brat folder has none."""
    if not folder.path.is_dir() or folder.is_dataset:
        return []
    if any(path.suffix.lower() == ".ann" for path in folder.path.iterdir()):
        return []
    paths = [
        path
        for path in sorted(folder.path.rglob("*"))
        if path.is_file() and not _OF_NO_CORPUS.match(path.name)
        if not any(part.startswith((".", "__")) for part in path.relative_to(folder.path).parts)
    ]
    if any(path.suffix.lower() == ".ann" for path in paths):
        return []
    layout = folder.layout
    layout = replace(layout, form=None) if layout.form == FOLDER else layout
    return [replace(folder, path=path, layout=layout, is_in_a_folder=True) for path in paths]


def of_one_split(folder: InputFile, members: list[InputFile]) -> list[InputFile]:
    """Training and test files that lie together are never read as one corpus."""

    def name(path: Path) -> str:
        return path.relative_to(folder.path).as_posix().lower()

    if split := folder.layout.split:
        word = re.compile(f"(?<![a-z]){re.escape(split.lower())}(?![a-z])")
        if not (members := [member for member in members if word.search(name(member.path))]):
            raise SpanrefError(f"{folder.path}: no file has {split!r} in its path")
        return members
    splits = {found[0] for member in members for found in _SPLIT.finditer(name(member.path))}
    if len(splits) > 1:
        raise SpanrefError(
            f"{folder.path}: it holds several splits ({listing(sorted(splits))}). Give one file, "
            f"or choose with {folder.flag('split')}."
        )
    return members
