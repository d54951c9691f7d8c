"""The code of an earlier release, as a baseline for today's in the same run."""

import io
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from typing import Any

RELEASE = "3ffa0c1"
PACKAGES = ("analysis", "corpora", "experiments", "formats", "grounders", "harness", "scorers")


@contextmanager
def released_code(commit: str = RELEASE) -> Iterator[Path]:
    """A temporary folder that holds that commit's `spanref`."""
    command = ["git", "archive", "--prefix=spanref/", commit, *PACKAGES]
    repository = Path(__file__).resolve().parents[1]
    archive = subprocess.run(command, cwd=repository, check=True, stdout=subprocess.PIPE).stdout
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="data")
        yield Path(folder)


def call(code: Path | None, function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls `function` in a new process whose `spanref` is that in `code`, or today's if None.

    That process imports the calling script again, so the script's top may import only what both
    have. The arguments and the result are pickled.
    """
    path = sys.path.copy()
    if code:
        sys.path.insert(0, str(code))  # A new process starts with this one's path.
    try:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            return pool.submit(_checked_call, code, function, *arguments).result()
    finally:
        sys.path[:] = path


def _checked_call(code: Path | None, function: Callable[..., Any], *arguments: Any) -> Any:
    source = Path(str(import_module("spanref.harness").__file__))
    if code and not source.is_relative_to(code):
        raise RuntimeError(f"the baseline would run {source}, and not the release")
    return function(*arguments)
