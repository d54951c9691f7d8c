"""A study's grid as the adapters and runs that it needs. Needs no data and no model.

An id ends in a digest of the job's settings. It holds no study's name, so parts share jobs.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product, starmap

from ..design.axes import AXES, FINE_TUNED, INAPPLICABLE, SEEDS, Seeds, axes_in
from ..design.conditions import Condition
from ..design.factors import DEVELOPMENT
from ..design.regimes import shots
from ..design.sources import Source, pinned, where_trained
from ..settings.baselines import Baseline
from ..settings.imports import Imported, ImportedGenerations
from ..settings.models import Model
from ..settings.schema import Study
from ..settings.sections import identity


@dataclass(frozen=True)
class PlannedAdapter:
    """An adapter that a study needs.

    `variant` digests the settings behind it, and `factors` name those that a sweep gave it. Halving
    `stops` it after these shares of its steps.
    """

    setting: Condition
    seed: int
    variant: str
    factors: dict[str, str] = field(default_factory=dict, compare=False)
    stops: tuple[float, ...] = field(default=(), compare=False)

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
    `options`, it stands for whichever of those wins on development data. It has `sources` if it is
    known to be trained on any of the tasks.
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
    sources: tuple[Source, ...] = ()

    @property
    def source_tasks(self) -> list[str]:
        return [source.task for source in self.sources]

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


def with_trials(study: Study) -> list[PlannedRun]:
    """Its runs, and each trained one's on the development sets of the tasks that it learns from."""
    runs = runs_of(study)
    if not study.mixes_tasks:
        return runs
    trained = (run for run in runs if not isinstance(run.source, Imported))
    places = dict.fromkeys((task, pinned(run.at)) for run in trained for task in run.source_tasks)
    for task, name in places:
        there = {"tested_on": [task], "trained_on": [name], "splits": [DEVELOPMENT], "imported": []}
        runs += [run for run in runs_of(study.model_copy(update=there)) if run.sources]
    return [*dict.fromkeys(runs)]


def awaiting_choice(at: Condition, options: Sequence[PlannedRun]) -> PlannedRun:
    asked, served = (_digest([getattr(run, d) for run in options]) for d in ("asked", "served"))
    return replace(options[0], at=at, asked=asked, served=served, adapter=None, options=(*options,))


def _model_runs(study: Study) -> Iterator[PlannedRun]:
    @cache
    def digests(
        place: tuple[str, ...], variant: str | None, sources: tuple[Source, ...]
    ) -> list[str]:
        """Of the settings behind an adapter, a question and a run. Most formats share them."""
        task, split, system, prompt = place
        learned = [_training_side(study, task, sources), study.model(system), study.prompts[prompt]]
        if sources:
            learned.append(study.training)
        if study.precision != "auto":
            learned.append(study.precision)
        if variant:
            learned.append(variant)
        asked = [
            learned,
            _scored_side(study, task, split, sources),
            study.generation.max_new_tokens,
        ]
        if study.generation.temperature:
            asked += [study.generation.temperature, study.generation.top_p]
        asked += _of_confidence(study)
        return [_digest(learned), _digest(asked), _digest([asked, study.generation])]

    def planned(at: Condition, seed: int | None = None) -> PlannedRun:
        """With a seed, it is fine-tuned here."""
        fmt, sources = at.format, () if seed is None else study.sources(at.task, at.trained_on)
        learned, asked, served = digests(
            at.on(("task", "split", "system", "prompt")),
            study.variant(fmt) if fmt in study.format_parameters else None,
            sources,
        )
        run = PlannedRun(at, tuple(study.grounders_of(fmt)), study.model(at.system), asked, served)
        if seed is None:
            return run
        adapter = PlannedAdapter(where_trained(run.setting, sources), seed, learned)
        return replace(run, seed=seed, adapter=adapter, sources=sources)

    axes = [*axes_in("decoding"), *axes_in("study", "prompting")]
    for model_at in _grid(study, axes, {"system": [model.name for model in study.models]}):
        if (model := study.model(model_at.system)).adapter:
            if _suits_its_adapter(model_at, model, study):
                yield planned(model_at)
        elif model_at.regime == FINE_TUNED:
            trained = product(_grid(study, axes_in("training"), {}, model_at), study.seeds)
            yield from starmap(planned, trained)
        elif shots(model_at.regime):
            run = planned(model_at)
            yield from (replace(run, example_seed=seed) for seed in study.example_seeds)
        else:
            yield planned(model_at)


def _training_side(study: Study, task: str, sources: Sequence[Source]) -> object:
    """The settings that decide what a run on `task` learns from, or is shown."""
    first, *rest = sources or [Source(task)]
    if not rest and first == Source(first.task):
        return study.tasks[first.task].training_side()
    return [[study.tasks[source.task].training_side(), *source] for source in sources]


def _scored_side(study: Study, task: str, split: str, sources: Sequence[Source]) -> object:
    """The further settings that decide its queries on `split`, and their limit."""
    own = study.tasks[task]
    if all(source.task == task for source in sources):
        return own.scored_side(split)
    limits = [study.tasks[source.task].most(DEVELOPMENT) for source in sources]
    return [own.scored_side(split), own.training_side(), limits]


def _of_confidence(study: Study) -> list[object]:
    """Nothing at the defaults, which leaves the ids of other studies as they were."""
    is_used = study.confidence or study.min_confidence is not None
    return [{"min_confidence": study.min_confidence}] if is_used else []


def _suits_its_adapter(at: Condition, model: Model, study: Study) -> bool:
    """One of ours has one format and a prompt of its own, which stands as the study's first."""
    if model.taught and (at.format, at.prompt) != (model.taught.format, next(iter(study.prompts))):
        return False
    return at.regime == FINE_TUNED


def imported_run(study: Study, source: Imported) -> PlannedRun:
    at = _blank(study).replace(**{axis: value for axis, value in source if axis in AXES and value})
    asked = _digest([source, study.tasks[at.task].scored_side(at.split)])
    sources = study.sources(at.task, source.trained_on) if source.trained_on else ()
    run = PlannedRun(at, (at.grounder,), source, asked, asked, source.seed, sources=sources)
    if not isinstance(source, ImportedGenerations):
        return run
    seeds = {"seed": None, "example_seed": source.seed} if shots(at.regime) else {}
    return replace(run, grounders=tuple(study.grounders_of(at.format)), **seeds)


def _tagger_runs(study: Study) -> Iterator[PlannedRun]:
    """A tagger's splits are adjacent, so that it is trained once for all of them."""
    baselines = {baseline.name: baseline for baseline in study.baselines}
    for place in _grid(study, ["task", "system"], {"system": list(baselines)}):
        task, baseline = place.task, baselines[place.system]
        trained = _grid(study, axes_in("training"), {}, place)
        seeds = study.seeds if baseline.seeded else [None]
        for at, seed in product(trained if baseline.learns else [place.untrained()], seeds):
            sources = study.sources(task, at.trained_on) if baseline.learns else ()
            learned = _training_side(study, task, sources)
            for split in study.splits:
                scored = _scored_side(study, task, split, sources)
                asked = _digest([learned, baseline, scored, *_of_confidence(study)])
                run = PlannedRun(at.replace(split=split), (at.grounder,), baseline, asked, asked)
                yield replace(run, seed=seed, verb="tag", sources=sources)


def _grid(
    study: Study,
    axes: Sequence[str],
    chosen: Mapping[str, Sequence[str]],
    start: Condition | None = None,
) -> Iterator[Condition]:
    """`start` at every combination of the study's values on `axes`, or of the `chosen` ones."""
    start = start or _blank(study)
    listed = {axis: getattr(study, AXES[axis].keys[0]) for axis in axes if AXES[axis].keys}
    values = {**listed, **chosen} | ({"task": study.tested} if "task" in axes else {})
    for combination in product(*values.values()):
        yield start.replace(**dict(zip(values, combination, strict=True)))


def _blank(study: Study) -> Condition:
    """Beside runs trained on other tasks, one that is not trained must not pass for `own`."""
    at = Condition({name: axis.blank for name, axis in AXES.items()} | {"study": study.name})
    return at.untrained() if study.mixes_tasks else at


def _steps(at: Condition, axes: Iterable[str]) -> list[str]:
    named = (axis for axis in axes if at[axis] not in (AXES[axis].blank, INAPPLICABLE))
    return [AXES[axis].in_id.format(at[axis]) for axis in named]


def _digest(settings: object) -> str:
    # Not sorted: the order of a task's labels is their order in the prompt.
    return hashlib.sha256(json.dumps(identity(settings)).encode()).hexdigest()[:8]
