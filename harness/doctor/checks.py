"""What a rehearsal found."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ..jobs.base import Job
from ..scheduling.failures import cause_of


class Check(NamedTuple):
    """One check. `detail` is what was seen or, where it failed, the cause and the remedy."""

    name: str
    passed: bool
    detail: str


@dataclass(frozen=True)
class Checkup:
    """All the checks that `doctor` made.

    `seconds` is the estimate for the adapters and runs that the store lacks, on one device.
    """

    checks: tuple[Check, ...]
    seconds: float | None = None

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    def __str__(self) -> str:
        width = max(len(check.name) for check in self.checks)
        return "\n".join(
            f"{'ok' if passed else 'FAILED':6}  {name:{width}}  {detail}"
            for name, passed, detail in self.checks
        )


def checked(name: str, look: Callable[[], str]) -> Check:
    """A broken installation can raise anything, and each is a finding."""
    try:
        return Check(name, True, look())
    except Exception as error:
        return Check(name, False, cause_of(error, Job.to_save_memory))
