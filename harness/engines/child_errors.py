"""The cause of a failure in a child process, which only that process's standard error has."""

import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread

from ...corpora import SpanrefError

_STDERR = 2
_KEPT_WRITES = 2000
# The last line of a traceback, after any prefix of a log.
_EXCEPTION = re.compile(r"(?:^|[\])] )([\w.]*(?:Error|Exception)(?:: .*)?)$")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# With these words vLLM refers to what another of its processes has printed.
_ELSEWHERE = "root cause"


class ChildErrors:
    """The latest that some child processes wrote to standard error, which still shows it all."""

    def __init__(self) -> None:
        self._heard: deque[bytes] = deque(maxlen=_KEPT_WRITES)

    @contextmanager
    def starting(self, failure: str) -> Iterator[None]:
        """Listens to the children started within. Raises `failure` with any error's cause."""
        reading, writing = os.pipe()
        original = os.dup(_STDERR)
        arguments = reading, os.dup(original), self._heard
        self._relay = Thread(target=_relay, args=arguments, daemon=True)
        self._relay.start()
        try:
            os.dup2(writing, _STDERR)
            try:
                yield
            finally:
                os.dup2(original, _STDERR)
                os.close(original)
                os.close(writing)
        except Exception as error:
            raise SpanrefError(f"{failure}: {self.cause(error)}") from error

    def cause(self, error: Exception) -> str:
        self._relay.join(timeout=2)  # A helper process that lives on keeps the pipe open.
        cause = f"{type(error).__name__}: {error}"
        if _ELSEWHERE in cause:
            lines = _COLOUR.sub("", b"".join(self._heard).decode(errors="replace")).splitlines()
            raised = [found[1] for line in lines if (found := _EXCEPTION.search(line.rstrip()))]
            cause = next((line for line in reversed(raised) if _ELSEWHERE not in line), cause)
        return " ".join(cause.split())[:600]


def _relay(source: int, sink: int, heard: deque[bytes]) -> None:
    """It lasts as long as the children do."""
    while written := os.read(source, 1 << 16):
        heard.append(written)
        with suppress(OSError):  # If it stopped reading, a child would block.
            os.write(sink, written)
    os.close(source)
    os.close(sink)
