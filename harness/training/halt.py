"""Ending a training early, so that it can be compared with others and go on later."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..prompting.encoding import Example


class Halt(NamedTuple):
    """Ends a training after `step`, with a `checkpoint` there and its loss on `judged`."""

    step: int
    checkpoint: Path
    judged: Sequence[Example]
