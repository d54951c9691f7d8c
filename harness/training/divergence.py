"""Training that has broken down."""

from ...corpora import SpanrefError
from ..store.records import Losses


class DivergedError(SpanrefError):
    """Training has broken down. `so_far` has the finite losses that came before."""

    def __init__(self, step: int, sign: str, so_far: Losses) -> None:
        super().__init__(f"training diverged at step {step}: {sign}. Lower training.learning_rate.")
        self.so_far = so_far
