"""A study's grid as jobs. Needs no data and no model.

A job's id ends in a digest of its settings. It holds no study's name, so parts share jobs.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

from ..analysis.conditions import ALL_DOCUMENTS, INAPPLICABLE, Condition
from ..formats.grammar import UNCONSTRAINED
from .baselines import EncoderSettings
from .models import Imported
from .regimes import FINE_TUNED, shots
from .schema import Study


class Setting(NamedTuple):
    """Within one grid, all that fixes the prompts and the targets."""

    task: str
    system: str
    prompt: str
    format: str
    training_size: str = ALL_DOCUMENTS

    @property
    def path(self) -> list[str]:
        *names, size = self
        sized = [f"size-{size}"] * (size != ALL_DOCUMENTS)
        return [*names, *sized]


class AdapterJob(NamedTuple):
    setting: Setting
    seed: int
    variant: str

    @property
    def id(self) -> str:
        return "/".join([*self.setting.path, f"seed-{self.seed}@{self.variant}"])


class RunJob(NamedTuple):
    """A fine-tuned run has an adapter, one with examples an example seed, never both.

    `asked` digests the settings behind the model and its prompts, `served` also the engine's.
    """

    study: str
    setting: Setting
    regime: str
    split: str
    asked: str
    served: str
    adapter: AdapterJob | None = None
    example_seed: int | None = None
    constraint: str = UNCONSTRAINED
    imported: Imported | None = None
    tagger_seed: int | None = None

    @property
    def is_tagger(self) -> bool:
        return self.setting.format == INAPPLICABLE

    @property
    def seed(self) -> int | None:
        trained = self.adapter or (self.imported if self.regime == FINE_TUNED else None)
        return trained.seed if trained else self.tagger_seed

    @property
    def id(self) -> str:
        return f"{self._path}@{self.served}"

    @property
    def question(self) -> str:
        """Shared by runs that differ only in how they are served."""
        return f"{self._path}@{self.asked}"

    @property
    def _path(self) -> str:
        seeds = {"seed": self.seed, "examples": self.example_seed}
        tail = [f"{name}-{seed}" for name, seed in seeds.items() if seed is not None]
        tail += [self.constraint] * (self.constraint != UNCONSTRAINED)
        steps = [*self.setting.path, self.regime, *tail, self.split]
        return "/".join(step for step in steps if step != INAPPLICABLE)

    def condition(self, grounder: str) -> Condition:
        axes = {"study": self.study, **self.setting._asdict(), "constraint": self.constraint}
        return Condition(**axes, regime=self.regime, split=self.split, grounder=grounder)


@dataclass(frozen=True)
class Plan:
    """All that a study needs. All but the jobs is what could be found out on this machine.

    `states` says of each job id whether it is stored, `tokens` has a row for each format, and
    `missing` names what is not at hand. `seconds_left` is for one device, and leaves out the
    `unmeasured` jobs, which are like none in the store.
    """

    adapters: tuple[AdapterJob, ...]
    runs: tuple[RunJob, ...]
    states: dict[str, str] = field(default_factory=dict)
    tokens: tuple[dict[str, Any], ...] = ()
    missing: tuple[str, ...] = ()
    seconds_left: float | None = None
    unmeasured: int = 0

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
        }


def plan_of(runs: Iterable[RunJob]) -> Plan:
    distinct = {run.id: run for run in runs}.values()
    adapters = dict.fromkeys(run.adapter for run in distinct if run.adapter)
    return Plan(tuple(adapters), tuple(distinct))


def runs_of(study: Study) -> list[RunJob]:
    runs = []
    for (name, task), split, model, prompt, regime, fmt in product(
        study.tasks.items(), study.splits, study.models, study.prompts, study.regimes, study.formats
    ):
        setting = Setting(name, model.name, prompt, fmt)
        learned = [task.training_side(), model, study.prompts[prompt]]
        learned += [study.training] if regime == FINE_TUNED else []
        asked = [learned, task.scored_side(split), study.generation.max_new_tokens]
        served = _digest([asked, study.generation])
        job = RunJob(study.name, setting, regime, split, _digest(asked), served)
        if regime == FINE_TUNED:
            variant = _digest(learned)
            for size, seed in product(study.training_sizes, study.seeds):
                sized = setting._replace(training_size=size)
                runs.append(job._replace(setting=sized, adapter=AdapterJob(sized, seed, variant)))
        elif shots(regime):
            runs += [job._replace(example_seed=seed) for seed in study.example_seeds]
        else:
            runs.append(job)
    runs = [job._replace(constraint=name) for name in study.constraints for job in runs]
    runs += [_imported_run(study, own) for own in study.placed_imports()]
    return [*runs, *_tagger_runs(study)]


def _tagger_runs(study: Study) -> Iterator[RunJob]:
    """A tagger's splits are adjacent, so that it is trained once for all of them."""
    for (name, task), baseline, size in product(
        study.tasks.items(), study.baselines, study.training_sizes
    ):
        setting = Setting(name, baseline.name, INAPPLICABLE, INAPPLICABLE, size)
        seeds = study.seeds if isinstance(baseline, EncoderSettings) else [None]
        for seed, split in product(seeds, study.splits):
            asked = _digest([task.training_side(), baseline, task.scored_side(split)])
            yield RunJob(study.name, setting, INAPPLICABLE, split, asked, asked, tagger_seed=seed)


def _imported_run(study: Study, own: Imported) -> RunJob:
    setting = Setting(own.task or "", own.system, own.prompt or "", own.format)
    asked = _digest([own, study.tasks[setting.task].scored_side(own.split)])
    example_seed = own.seed if shots(own.regime) else None
    return RunJob(
        study.name,
        setting,
        own.regime,
        own.split,
        asked,
        asked,
        None,
        example_seed,
        own.constraint,
        own,
    )


def conditions_of(study: Study) -> list[Condition]:
    return list(
        dict.fromkeys(
            run.condition(grounder)
            for run in runs_of(study)
            for grounder in study.grounders_of(run.setting.format)
        )
    )


def _digest(settings: object) -> str:
    # Not sorted: the order of a task's labels is their order in the prompt.
    return hashlib.sha256(json.dumps(to_jsonable_python(settings)).encode()).hexdigest()[:8]
