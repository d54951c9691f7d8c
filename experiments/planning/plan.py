"""All the adapters and runs that a study needs, as `spanref plan` shows them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from .runs import PlannedAdapter, PlannedRun


@dataclass(frozen=True)
class Plan:
    """All that a study needs. All but the jobs is what could be found out on this machine.

    `states` says of each job id whether it is stored, `tokens` has a row for each format, and
    `missing` names what is not at hand. `seconds_left` is for one device, and leaves out the
    `unmeasured` jobs, which are like none in the store. `bytes_left` is what the store will gain.
    """

    adapters: tuple[PlannedAdapter, ...]
    runs: tuple[PlannedRun, ...]
    states: dict[str, str] = field(default_factory=dict)
    tokens: tuple[dict[str, Any], ...] = ()
    missing: tuple[str, ...] = ()
    seconds_left: float | None = None
    unmeasured: int = 0
    bytes_left: int | None = None

    def as_dict(self) -> dict[str, Any]:
        return {
            "adapters": len(self.adapters),
            "runs": len(self.runs),
            "adapter_ids": [job.id for job in self.adapters],
            "run_ids": [job.id for job in self.runs],
            "states": self.states,
            "tokens": list(self.tokens),
            "missing": list(self.missing),
            "seconds_left": self.seconds_left,
            "unmeasured": self.unmeasured,
            "bytes_left": self.bytes_left,
            "factors": {j.id: j.factors for j in (*self.adapters, *self.runs) if j.factors},
        }


def plan_of(runs: Iterable[PlannedRun]) -> Plan:
    distinct = {run.id: run for run in runs}.values()
    adapters = dict.fromkeys(run.adapter for run in distinct if run.adapter)
    return Plan(tuple(adapters), tuple(distinct))
