"""An unfinished job's folder: who holds it, how far it got, and what a later attempt can use."""

import json
import os
import platform
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from filelock import FileLock, Timeout

from ..progress import Update
from .files import SCRATCH, write_atomically
from .records import JobRecord
from .store import Store

TRACEBACK = "traceback.txt"
_STATE = "state.json"


class Workspace:
    """The folder of one unfinished job."""

    def __init__(self, store: Store, key: str) -> None:
        self.folder = store.root / "unfinished" / key
        self.kept = self.folder / "kept"  # The checkpoint, or the answers so far.
        self._lock = store.root / "claims" / f"{key}.lock"

    @contextmanager
    def claim(self) -> Iterator[bool]:
        """Whether this process got the job. The system frees the lock of a process that dies."""
        lock = FileLock(self._lock, timeout=0)
        with suppress(Timeout):
            lock.acquire()
        try:
            yield lock.is_locked
        finally:
            lock.release()

    def state(self) -> dict[str, Any]:
        try:
            return json.loads((self.folder / _STATE).read_bytes())
        except (FileNotFoundError, ValueError):  # It is not synced, so a power cut can empty it.
            return {}

    def save_state(self, state: dict[str, Any]) -> None:
        write_atomically(self.folder / _STATE, json.dumps(state))

    def failed_loading(self) -> bool:
        """Whether its last attempt ended while loading what other jobs would load too."""
        return bool(self.state().get("loading"))

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


class Attempt:
    """One try at a claimed job. Its record covers the earlier tries that it builds on."""

    def __init__(self, workspace: Workspace) -> None:
        self.show: Update = lambda *_: None
        self.loading_seconds = 0.0
        self._workspace, self.folder, self.kept = workspace, workspace.folder, workspace.kept
        for left in self.folder.glob(f"{SCRATCH}*"):
            shutil.rmtree(left, ignore_errors=True)
        (self.folder / TRACEBACK).unlink(missing_ok=True)
        self.kept.mkdir(parents=True, exist_ok=True)
        earlier = workspace.state() if any(self.kept.iterdir()) else {}
        self._started, self._noted = time.monotonic() - earlier.get("seconds", 0), -1.0
        self._state: dict[str, Any] = {
            "worker": f"{platform.node()}, process {os.getpid()}",
            "environments": earlier.get("environments", []),
            "steps": earlier.get("steps"),
        }
        self._save()

    @property
    def first_threads(self) -> int | None:
        return next((used.get("threads") for used in self._state["environments"]), None)

    def builds_on(self, earlier: JobRecord) -> None:
        """Counts the job whose work this one continues, unless an earlier try has done so."""
        if not self._state["environments"]:
            self._started -= earlier.seconds or 0
            used = earlier.model_dump(include={"hardware", "versions", "threads"})
            self._state["environments"] = [used] * earlier.attempts

    def runs_in(self, environment: dict[str, Any]) -> None:
        self._state["environments"].append(environment)
        self._save()

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Several jobs share what is loaded, so its time is not charged to the first.

        The mark is on disk, and stays after a failure, because the process itself may die here.
        """
        paused, self._state["loading"] = time.monotonic(), True
        self._save()
        yield
        self.loading_seconds = time.monotonic() - paused
        self._started += self.loading_seconds
        del self._state["loading"]
        self._save()

    def note(self, done: int, total: int, detail: str = "", /) -> None:
        self.show(done, total, detail)
        self._state |= {"steps": [done, total], "detail": detail}
        if time.monotonic() - self._noted >= 1:
            self._save()

    def fail(self, cause: str, traceback: str) -> None:
        self._state["failure"] = cause
        self._save()
        write_atomically(self.folder / TRACEBACK, traceback.encode(errors="backslashreplace"))

    def facts(self) -> dict[str, Any]:
        """A job that moved between machines, or between versions, names them all."""
        environments = self._state["environments"]
        versions = [used["versions"] for used in environments]
        return environments[-1] | {
            "hardware": _in_turn([used["hardware"] for used in environments]),
            "versions": {
                name: _in_turn([used[name] for used in versions if name in used])
                for name in versions[-1]
            },
            "attempts": len(environments),
            "seconds": round(time.monotonic() - self._started, 1),
        }

    def _save(self) -> None:
        self._noted = time.monotonic()
        self._workspace.save_state(self._state | {"seconds": self._noted - self._started})


def _in_turn(values: list[str]) -> str:
    return " then ".join(dict.fromkeys(" then ".join(values).split(" then ")))
