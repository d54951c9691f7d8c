"""What a worker's process runs: it does the jobs that it is sent, until its pipe closes."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from multiprocessing.connection import Connection

from ...corpora import SpanrefError
from ..progress import Update
from .executor import Executor, JobError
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
        yield lambda *progress: tell(progress)

    (order, keys), key = pipe.recv()
    with closing(Executor(order.store)) as executor:
        try:
            jobs = dict(zip(keys, order.open(keys), strict=True))
            while True:
                tell(executor.attempt(jobs[key], watching))
                _, key = pipe.recv()
        except (JobError, SpanrefError) as error:
            tell(error)
        except EOFError:
            pass


if __name__ == "__main__":
    os.set_inheritable(int(sys.argv[1]), False)
    serve(Connection(int(sys.argv[1])))
