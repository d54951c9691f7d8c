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


@contextmanager
def naming_the_cause(failure: str) -> Iterator[None]:
    """Raises `failure` with the cause of any error within. Standard error shows all as before."""
    heard: deque[bytes] = deque(maxlen=_KEPT_WRITES)
    reading, writing = os.pipe()
    original = os.dup(_STDERR)
    relay = Thread(target=_relay, args=(reading, os.dup(original), heard), daemon=True)
    relay.start()
    try:
        os.dup2(writing, _STDERR)
        try:
            yield
        finally:
            os.dup2(original, _STDERR)
            os.close(original)
            os.close(writing)
    except Exception as error:
        relay.join(timeout=2)  # A helper process that lives on keeps the pipe open.
        printed = b"".join(heard).decode(errors="replace")
        raise SpanrefError(f"{failure}: {_cause(error, printed)}") from error


def _relay(source: int, sink: int, heard: deque[bytes]) -> None:
    """It lasts as long as the children do."""
    while written := os.read(source, 1 << 16):
        heard.append(written)
        with suppress(OSError):  # If it stopped reading, a child would block.
            os.write(sink, written)
    os.close(source)
    os.close(sink)


def _cause(error: Exception, printed: str) -> str:
    cause = f"{type(error).__name__}: {error}"
    if _ELSEWHERE in cause:
        lines = _COLOUR.sub("", printed).splitlines()
        raised = [found[1] for line in lines if (found := _EXCEPTION.search(line.rstrip()))]
        cause = next((line for line in reversed(raised) if _ELSEWHERE not in line), cause)
    return " ".join(cause.split())[:600]
