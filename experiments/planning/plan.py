"""All the adapters and runs that a study needs, as `spanref plan` shows them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..design.factors import of_training
from .runs import PlannedAdapter, PlannedRun


class DeviceCost(NamedTuple):
    """One system's training or generating. `tokens` are those that are learned or written."""

    work: str
    system: str
    speed_from: str
    jobs: int
    tokens: int
    device_seconds: float


class ServerCost(NamedTuple):
    """What will be asked of one model on a server. Its tokens are estimates."""

    system: str
    requests: int
    prompts: int
    expected_output: int
    output_limit: int
    price: float | None
    price_at_the_limit: float | None


class Saving(NamedTuple):
    """The most tokens that a selection trains on, and those of its full grid."""

    tokens: int
    full_grid: int


@dataclass(frozen=True)
class Plan:
    """All that a study needs. All but the jobs is what could be found out on this machine.

    `states` says of each job id whether it is stored, `tokens` has a row for each format, and
    `missing` names what is not at hand. `seconds_left` is on so many `devices`. Like the `costs`,
    it leaves out the `unmeasured` jobs, whose speed is unknown. `bytes_left` is what the store will
    gain.
    """

    adapters: tuple[PlannedAdapter, ...]
    runs: tuple[PlannedRun, ...]
    states: dict[str, str] = field(default_factory=dict)
    tokens: tuple[dict[str, Any], ...] = ()
    missing: tuple[str, ...] = ()
    seconds_left: float | None = None
    unmeasured: int = 0
    bytes_left: int | None = None
    devices: int = 1
    costs: tuple[DeviceCost, ...] = ()
    servers: tuple[ServerCost, ...] = ()
    saving: Saving | None = None

    @property
    def device_hours(self) -> float:
        return sum(cost.device_seconds for cost in self.costs) / 3600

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
            "devices": self.devices,
            "device_hours": self.device_hours,
            "costs": [cost._asdict() for cost in self.costs],
            "servers": [cost._asdict() for cost in self.servers],
            "saving": self.saving and self.saving._asdict(),
            "factors": {j.id: j.factors for j in (*self.adapters, *self.runs) if j.factors},
        }


def plan_of(runs: Iterable[PlannedRun]) -> Plan:
    distinct = {run.id: run for run in runs}.values()
    adapters = dict.fromkeys(run.adapter for run in distinct if run.adapter)
    further = (run for run in distinct if run.options and run.options[0].adapter not in adapters)
    winners = dict.fromkeys(filter(None, map(winners_adapter, further)))
    return Plan((*adapters, *winners), tuple(distinct))


def winners_adapter(run: PlannedRun) -> PlannedAdapter | None:
    """Stands for the adapter of whichever of a run's options wins."""
    if not (first := run.options[0].adapter):
        return None
    return replace(first, variant=f"{first.variant}-or-rival", factors=of_training(run.factors))
