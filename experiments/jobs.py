"""A study's grid as jobs. Needs no data and no model."""

from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

from ..analysis.conditions import Condition
from .regimes import FINE_TUNED, shots
from .schema import Study


class Setting(NamedTuple):
    """All that fixes the prompts and the targets."""

    task: str
    system: str
    prompt: str
    format: str


class AdapterJob(NamedTuple):
    setting: Setting
    seed: int

    @property
    def id(self) -> str:
        return "/".join([*self.setting, f"seed-{self.seed}"])


class RunJob(NamedTuple):
    """A fine-tuned run has a training seed, one with examples an example seed, never both."""

    setting: Setting
    regime: str
    split: str
    seed: int | None = None
    example_seed: int | None = None

    @property
    def adapter(self) -> AdapterJob | None:
        return None if self.seed is None else AdapterJob(self.setting, self.seed)

    @property
    def id(self) -> str:
        seeds = {"seed": self.seed, "examples": self.example_seed}
        tail = [f"{name}-{seed}" for name, seed in seeds.items() if seed is not None]
        return "/".join([*self.setting, self.regime, *tail, self.split])

    def condition(self, grounder: str) -> Condition:
        axes = self.setting._asdict()
        return Condition(**axes, regime=self.regime, split=self.split, grounder=grounder)


@dataclass(frozen=True)
class Plan:
    adapters: tuple[AdapterJob, ...]
    runs: tuple[RunJob, ...]

    def as_dict(self) -> dict[str, Any]:
        return {
            "adapters": len(self.adapters),
            "runs": len(self.runs),
            "adapter_ids": [job.id for job in self.adapters],
            "run_ids": [job.id for job in self.runs],
        }


def expand(study: Study) -> Plan:
    runs = []
    systems = [model.name for model in study.models]
    for task, split, system, prompt, regime, fmt in product(
        study.tasks, study.splits, systems, study.prompts, study.regimes, study.formats
    ):
        job = RunJob(Setting(task, system, prompt, fmt), regime, split)
        if regime == FINE_TUNED:
            runs += [job._replace(seed=seed) for seed in study.seeds]
        elif shots(regime):
            runs += [job._replace(example_seed=seed) for seed in study.example_seeds]
        else:
            runs.append(job)
    adapters = dict.fromkeys(run.adapter for run in runs if run.adapter is not None)
    return Plan(tuple(adapters), tuple(runs))


def conditions_of(study: Study) -> list[Condition]:
    return list(
        dict.fromkeys(
            run.condition(grounder)
            for run in expand(study).runs
            for grounder in study.grounders_of(run.setting.format)
        )
    )
