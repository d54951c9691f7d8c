"""Writing so that a crash leaves the old file or the new one, and never half of either."""

import os
import uuid
from pathlib import Path, PureWindowsPath

SCRATCH = "scratch-"


def write_atomically(path: Path, content: str | bytes) -> None:
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
    try:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def stays_inside(name: str) -> bool:
    """Whether a relative name stays within its folder, on any system."""
    path = PureWindowsPath(name)  # It takes both kinds of slash, and drives.
    return not (path.anchor or ".." in path.parts or "\0" in name)


def rename_durably(folder: Path, target: Path) -> None:
    """Without the sync, a power cut could leave the new name on empty files."""
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb+") as file:
            os.fsync(file.fileno())
    folder.rename(target)
