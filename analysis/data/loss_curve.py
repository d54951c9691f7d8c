"""One adapter's losses in training."""

from dataclasses import dataclass
from statistics import fmean

# Batches differ, so a loss must end well above its start to count as having risen.
_RISEN = 1.25
_FIRST_STEPS = 3


@dataclass(frozen=True)
class LossCurve:
    """One adapter's losses.

    `development` is by step. It `broke_down` if a loss ceased to be a number.
    """

    at: dict[str, str]
    seed: int | None
    training: list[float]
    development: dict[int, float]
    development_examples: int
    kept_step: int | None = None
    broke_down: bool = False

    @property
    def first(self) -> float | None:
        return fmean(self.training[:_FIRST_STEPS]) if self.training else None

    @property
    def last(self) -> float | None:
        """The mean over the last tenth of the steps."""
        return fmean(self.training[-1 - len(self.training) // 10 :]) if self.training else None

    @property
    def fault(self) -> str | None:
        if self.broke_down:
            return f"diverged after step {len(self.training)}"
        if self.first and self.last and self.last > _RISEN * self.first:
            return "diverged: it ended above its start"
        return None
