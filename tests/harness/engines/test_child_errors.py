import subprocess
import sys

import pytest
from spanref.corpora import SpanrefError
from spanref.harness.engines.child_errors import ChildErrors

WORKER = """\
(Worker pid=7) ERROR 01-02 03:04:05 [executor.py:9] Traceback (most recent call last):\r
(Worker pid=7) ERROR 01-02 03:04:05 [executor.py:9]     raise ValueError(message)\r
(Worker pid=7) \x1b[31mERROR\x1b[0m [executor.py:9]\x1b[0m ValueError: Free memory (2 GiB) is low.\r
Exception: WorkerProc initialization failed. See stack trace for root cause.
"""


@pytest.mark.parametrize(
    ("script", "raised", "cause"),
    [
        ("import absent", "See root cause above.", "ModuleNotFoundError: No module named 'absent'"),
        (f"exit({WORKER!r})", "See root cause above.", "ValueError: Free memory (2 GiB) is low."),
        ("exit('?')", "See root cause above: -9", "RuntimeError: See root cause above: -9"),
        ("import absent", "A cause\n  of its own", "RuntimeError: A cause of its own"),
    ],
    ids=["traceback", "log", "killed", "here"],
)
def test_the_cause_is_named_and_still_printed(script, raised, cause, capfd):
    with pytest.raises(SpanrefError) as error, ChildErrors().starting("no start"):
        subprocess.run([sys.executable, "-c", script])
        raise RuntimeError(raised)
    assert str(error.value) == f"no start: {cause}"
    assert capfd.readouterr().err


def test_a_child_that_dies_long_after_its_start_is_still_heard():
    with (children := ChildErrors()).starting("no start"):
        child = subprocess.Popen([sys.executable, "-c", "input(); 1 / 0"], stdin=subprocess.PIPE)
    child.communicate(b"\n")
    assert children.cause(RuntimeError("See root cause")) == "ZeroDivisionError: division by zero"
