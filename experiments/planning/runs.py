"""A study's grid as the adapters and runs that it needs. Needs no data and no model.

An id ends in a digest of the job's settings. It holds no study's name, so parts share jobs.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product

from ..design.axes import AXES, FINE_TUNED, INAPPLICABLE, SEEDS, Seeds, axes_except, axes_in
from ..design.conditions import Condition
from ..design.regimes import shots
from ..settings.baselines import Baseline
from ..settings.imports import Imported, ImportedGenerations
from ..settings.models import Model
from ..settings.schema import Study
from ..settings.sections import identity


@dataclass(frozen=True)
class PlannedAdapter:
    """An adapter that a study needs.

    `variant` digests the settings behind it, and `factors` name those that a sweep gave it.
    """

    setting: Condition
    seed: int
    variant: str
    factors: dict[str, str] = field(default_factory=dict, compare=False)

    @property
    def at(self) -> Condition:
        return self.setting.replace(split="train")

    @property
    def id(self) -> str:
        return "/".join([*_steps(self.setting, AXES), f"seed-{self.seed}@{self.variant}"])


@dataclass(frozen=True)
class PlannedRun:
    """A run that a study needs.

    `at` is its place on every axis but the grounder, and `source` what gives its answers. `asked`
    digests the settings behind the model and its prompts, `served` also the engine's. With
    `options`, it stands for whichever of those wins on development data.
    """

    at: Condition
    grounders: tuple[str, ...]
    source: Model | Imported | Baseline = field(compare=False)
    asked: str
    served: str
    seed: int | None = None
    example_seed: int | None = None
    adapter: PlannedAdapter | None = None
    verb: str = "generate"
    options: tuple["PlannedRun", ...] = field(default=(), compare=False)
    sample_seed: int | None = None

    @property
    def factors(self) -> dict[str, str]:
        return self.at.factors

    @property
    def seeds(self) -> Seeds:
        return tuple(getattr(self, kind) for kind in SEEDS)

    @property
    def setting(self) -> Condition:
        """The axes that decide its prompts and targets, with all others blank."""
        rest = dict.fromkeys(("study", "split", "regime"), INAPPLICABLE)
        return self.at.without_factors().without("decoding").replace(**rest)

    @property
    def conditions(self) -> list[Condition]:
        return [self.at.replace(grounder=grounder) for grounder in self.grounders]

    @property
    def id(self) -> str:
        return f"{self._path}@{self.served}"

    @property
    def question(self) -> str:
        """Shared by runs that differ only in how they are served."""
        return f"{self._path}@{self.asked}"

    @property
    def _path(self) -> str:
        seeds = {"seed": self.seed, "examples": self.example_seed, "sample": self.sample_seed}
        return "/".join(
            [
                *_steps(self.setting, AXES),
                *_steps(self.at, ["regime"]),
                *(f"{name}-{seed}" for name, seed in seeds.items() if seed is not None),
                *_steps(self.at, [*axes_in("decoding"), "split"]),
            ]
        )


def runs_of(study: Study) -> list[PlannedRun]:
    imported = (imported_run(study, source) for source in study.placed_imports())
    samples = product(_model_runs(study), study.sample_seeds or [None])
    generated = (run if seed is None else replace(run, sample_seed=seed) for run, seed in samples)
    return [*generated, *imported, *_tagger_runs(study)]


def awaiting_choice(at: Condition, options: Sequence[PlannedRun]) -> PlannedRun:
    asked, served = (_digest([getattr(run, d) for run in options]) for d in ("asked", "served"))
    return replace(options[0], at=at, asked=asked, served=served, adapter=None, options=(*options,))


def _model_runs(study: Study) -> Iterator[PlannedRun]:
    @cache
    def digests(
        task: str, split: str, system: str, prompt: str, regime: str, variant: str | None
    ) -> list[str]:
        """Of the settings behind an adapter, a question and a run. Most formats share them."""
        learned = [study.tasks[task].training_side(), study.model(system), study.prompts[prompt]]
        if regime == FINE_TUNED and not study.model(system).adapter:
            learned.append(study.training)
        if study.precision != "auto":
            learned.append(study.precision)
        if variant:
            learned.append(variant)
        scored = study.tasks[task].scored_side(split)
        asked = [learned, scored, study.generation.max_new_tokens]
        if study.generation.temperature:
            asked += [study.generation.temperature, study.generation.top_p]
        return [_digest(learned), _digest(asked), _digest([asked, study.generation])]

    axes = [*axes_in("decoding"), *axes_in("study", "prompting")]
    for model_at in _grid(study, axes, {"system": [model.name for model in study.models]}):
        fmt, model = model_at.format, study.model(model_at.system)
        learned, asked, served = digests(
            *model_at.on(("task", "split", "system", "prompt", "regime")),
            study.variant(fmt) if fmt in study.format_parameters else None,
        )
        run = PlannedRun(model_at, tuple(study.grounders_of(fmt)), model, asked, served)
        if model.adapter:
            if _suits_its_adapter(model_at, model, study):
                yield run
        elif model_at.regime == FINE_TUNED:
            for at, seed in product(_grid(study, axes_in("training"), {}, model_at), study.seeds):
                tuned = replace(run, at=at, seed=seed)
                yield replace(tuned, adapter=PlannedAdapter(tuned.setting, seed, learned))
        elif shots(model_at.regime):
            yield from (replace(run, example_seed=seed) for seed in study.example_seeds)
        else:
            yield run


def _suits_its_adapter(at: Condition, model: Model, study: Study) -> bool:
    """One of ours has one format and a prompt of its own, which stands as the study's first."""
    if model.taught and (at.format, at.prompt) != (model.taught.format, next(iter(study.prompts))):
        return False
    return at.regime == FINE_TUNED


def imported_run(study: Study, source: Imported) -> PlannedRun:
    given = {axis: getattr(source, axis) for axis in AXES if axis in type(source).model_fields}
    at = _blank(study).replace(**given)
    asked = _digest([source, study.tasks[at.task].scored_side(at.split)])
    if not isinstance(source, ImportedGenerations):
        return PlannedRun(at, (at.grounder,), source, asked, asked, source.seed)
    seed, example_seed = (None, source.seed) if shots(at.regime) else (source.seed, None)
    grounders = tuple(study.grounders_of(at.format))
    return PlannedRun(at, grounders, source, asked, asked, seed, example_seed)


def _tagger_runs(study: Study) -> Iterator[PlannedRun]:
    """A tagger's splits are adjacent, so that it is trained once for all of them."""
    baselines = {baseline.name: baseline for baseline in study.baselines}
    axes = axes_except("split", *axes_in("prompting", "decoding"))
    for trained_at in _grid(study, axes, {"system": list(baselines)}):
        task, baseline = study.tasks[trained_at.task], baselines[trained_at.system]
        for seed, split in product(study.seeds if baseline.seeded else [None], study.splits):
            asked = _digest([task.training_side(), baseline, task.scored_side(split)])
            at = trained_at.replace(split=split)
            yield PlannedRun(at, (at.grounder,), baseline, asked, asked, seed, verb="tag")


def _grid(
    study: Study,
    axes: Sequence[str],
    chosen: Mapping[str, Sequence[str]],
    start: Condition | None = None,
) -> Iterator[Condition]:
    """`start` at every combination of the study's values on `axes`, or of the `chosen` ones."""
    start = start or _blank(study)
    listed = {axis: getattr(study, AXES[axis].keys[0]) for axis in axes if AXES[axis].keys}
    values = {**listed, **chosen}
    for combination in product(*values.values()):
        yield start.replace(**dict(zip(values, combination, strict=True)))


def _blank(study: Study) -> Condition:
    return Condition({name: axis.blank for name, axis in AXES.items()} | {"study": study.name})


def _steps(at: Condition, axes: Iterable[str]) -> list[str]:
    return [AXES[axis].in_id.format(at[axis]) for axis in axes if at[axis] != AXES[axis].blank]


def _digest(settings: object) -> str:
    # Not sorted: the order of a task's labels is their order in the prompt.
    return hashlib.sha256(json.dumps(identity(settings)).encode()).hexdigest()[:8]
