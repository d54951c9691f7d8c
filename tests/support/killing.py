"""What the kill test's child processes run."""

import os
import signal
import threading

from spanref.harness.commands import run as running
from spanref.harness.store.workspace import Attempt
from spanref.harness.training import checkpoints


def run_until_killed(study, out, steps, delay):
    """The timer lets the signal fall anywhere: within a step, a checkpoint or a rename."""
    note, report, left = Attempt.note, running.write_report, iter(range(steps, -999, -1))
    kill = threading.Timer(delay, os.kill, [os.getpid(), signal.SIGKILL])

    def counted(*arguments):
        note(*arguments)
        if next(left) == 0:
            kill.start()

    def last_chance(*arguments, **options):
        if not kill.is_alive():
            kill.start()
        report(*arguments, **options)
        kill.join()

    Attempt.note, running.write_report = counted, last_chance
    checkpoints.seconds_between = lambda _: 0
    running.run(study, out=out, workers=0)
