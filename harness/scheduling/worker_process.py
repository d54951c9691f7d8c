"""What a worker's process runs: it does the jobs that it is sent, until its pipe closes."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection

from ...corpora import SpanrefError
from .executor import JobError, Update, try_once
from .workers import STARTED


def serve(pipe: Connection) -> None:
    def tell(message: object) -> None:
        try:
            pipe.send(message)
        except ConnectionError:  # The study's own process has died, and nobody else would stop us.
            os.killpg(0, signal.SIGKILL)

    @contextmanager
    def watching() -> Iterator[Update]:
        tell(STARTED)
        yield lambda done, total: tell((done, total))

    order, key = pipe.recv()
    try:
        works = {work.key: work for work in order.open()}
    except JobError as error:
        return tell(error)
    try:
        while True:
            tell(try_once(works[key], order.store, watching))
            _, key = pipe.recv()
    except (JobError, SpanrefError) as error:
        tell(error)
    except EOFError:
        pass
    finally:
        works[key].executor.close()


if __name__ == "__main__":
    os.set_inheritable(int(sys.argv[1]), False)
    serve(Connection(int(sys.argv[1])))
