"""One part of a suite with its factors: the study of each cell, and all their runs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

from ..design.axes import SEEDS
from ..design.conditions import Condition
from ..design.factors import DEVELOPMENT, SELECTED, Factor, of_training
from ..design.grouping import grouped
from ..design.sources import ALL_BUT
from ..design.tuning import is_trial
from ..design.votes import PlannedVote
from ..settings.schema import Study
from ..settings.search import Search
from .levels import Levels
from .runs import PlannedRun, awaiting_choice, runs_of, with_trials

# A value for each factor that applies. The others keep the study's own settings.
Cell = tuple[tuple[str, str], ...]


@dataclass(frozen=True, eq=False)
class Grid:
    """One part's cells and runs.

    `study` may have been narrowed. `changed` gives a cell of the study as it was before that. The
    `declared_votes` also date from before, so that none goes on with fewer runs. Runs at the places
    that are `left_out` are not made.
    """

    study: Study
    levels: tuple[Levels, ...]
    changed: Callable[[Cell], Study]
    declared_votes: tuple[PlannedVote, ...] = ()
    left_out: frozenset[Condition] = frozenset()
    _cells: dict[Cell, Study] = field(default_factory=dict, init=False)

    @property
    def name(self) -> str:
        return self.study.name

    @cached_property
    def factors(self) -> list[Factor]:
        """The factors that at least one run uses."""
        present = {name for run in self.runs for name in run.at.factors}
        return [levels.factor for levels in self.levels if levels.factor.name in present]

    @cached_property
    def runs(self) -> list[PlannedRun]:
        runs = self._runs_of_cells() if self.levels else runs_of(self.study)
        return [run for run in runs if run.at not in self.left_out] if self.left_out else runs

    def _runs_of_cells(self) -> list[PlannedRun]:
        plan = with_trials if self.study.select else runs_of
        # A factor changes no axis, so every cell has its runs in the same order.
        in_cell: dict[Cell, list[PlannedRun]] = {(): plan(self.cell({}))}

        def placed(number: int, values: Mapping[str, str]) -> PlannedRun:
            if (cell := tuple(values.items())) not in in_cell:
                in_cell[cell] = plan(self.cell(values))
            run = in_cell[cell][number]
            factors = of_training(dict(values))
            stops = self._stops(run, factors)
            adapter = run.adapter and replace(run.adapter, factors=factors, stops=stops)
            return replace(run, at=run.at.replace(**values), adapter=adapter)

        runs = []
        for at, seeds in grouped((run.at, n) for n, run in enumerate(in_cell[()])).items():
            run = in_cell[()][seeds[0]]
            factors = [f.factor for f in self.levels if f.applies_to(run)]
            tuned = {factor.name: SELECTED for factor in factors if factor.tuned}
            if tuned and is_trial(at, run.source_tasks):
                searched = [n for n in seeds if self._has_a_say(in_cell[()][n])]
                runs += [placed(n, values) for values, n in product(_cells(factors), searched)]
            elif self.only_searches(at):
                continue
            elif tuned and (at.split != DEVELOPMENT or self.study.search != Search()):
                searches = grouped((at.replace(**(v | tuned)), v) for v in _cells(factors))
                for (place, tried), n in product(searches.items(), seeds):
                    runs.append(awaiting_choice(place, [placed(n, values) for values in tried]))
            else:
                runs += [placed(n, values) for values, n in product(_cells(factors), seeds)]
        return runs

    @cached_property
    def search_seeds(self) -> dict[str, list[int]]:
        """By kind, those that have a say in a choice. Narrowing does not make others the first."""
        whole, most = self.changed(()), self.study.search.seeds
        return {kind: getattr(whole, key)[:most] for kind, key in SEEDS.items()}

    def _has_a_say(self, run: PlannedRun, kinds: Iterable[str] = SEEDS) -> bool:
        return all(getattr(run, kind) in (None, *self.search_seeds[kind]) for kind in kinds)

    def _stops(self, run: PlannedRun, factors: Mapping[str, str]) -> tuple[float, ...]:
        is_searched = any(own.factor.tuned and own.factor.name in factors for own in self.levels)
        rounds = self.study.search.halving if is_searched and self._has_a_say(run, ["seed"]) else ()
        return tuple(own.after for own in rounds)

    @cached_property
    def possible_runs(self) -> list[PlannedRun]:
        """The runs, with its options in place of each that awaits a choice."""
        return [option for run in self.runs for option in run.options or [run]]

    @cached_property
    def conditions(self) -> list[Condition]:
        of_runs = dict.fromkeys(at for run in self.runs for at in run.conditions)
        return [*of_runs, *(vote.at for vote in self.votes)]

    @cached_property
    def votes(self) -> list[PlannedVote]:
        """The votes whose runs are all planned."""
        if not self.declared_votes:
            return []
        made = {(at, run.seeds) for run in self.runs for at in run.conditions}
        return [vote for vote in self.declared_votes if made.issuperset(vote.voters)]

    @cached_property
    def cells(self) -> dict[Cell, Study]:
        """The study's own settings, and then those of each cell that has a run."""
        used = dict.fromkeys([(), *(tuple(run.at.factors.items()) for run in self.possible_runs)])
        return {cell: self.cell(dict(cell)) for cell in used}

    def splits_of(self, task: str) -> list[str]:
        """Those on which any run scores it."""
        return [split for split in self.cell({}).splits if (task, split) in self._scored]

    @cached_property
    def _scored(self) -> set[tuple[str, str]]:
        return {(run.at.task, run.at.split) for run in self.runs}

    def only_searches(self, at: Condition) -> bool:
        """Whether it is scored only in order to choose a value."""
        study = self.study
        is_pinned = at.trained_on.startswith(ALL_BUT) and at.trained_on not in study.trained_on
        is_a_source = at.split == DEVELOPMENT and (is_pinned or at.task not in study.tested)
        return is_a_source or at.split not in study.splits

    def cell(self, values: Mapping[str, str]) -> Study:
        """A plain study, with no factor."""
        if (cell := tuple(values.items())) not in self._cells:
            self._cells[cell] = self._narrowed(self.changed(cell)) if self.levels else self.study
        return self._cells[cell]

    def _narrowed(self, whole: Study) -> Study:
        study = self.study
        systems = {system.name for system in (*study.models, *study.baselines)}
        searched = [DEVELOPMENT] if study.select and DEVELOPMENT not in study.splits else []
        return study.model_copy(
            update={
                **{key: getattr(whole, key) for key in ("training", "generation", "precision")},
                "min_confidence": whole.min_confidence,
                "format_parameters": {
                    name: values
                    for name, values in whole.format_parameters.items()
                    if name in study.formats
                },
                **{key: getattr(whole, key) for key in ("sweep", "ablate", "select")},
                "tasks": {name: whole.tasks[name] for name in study.tasks},
                "prompts": {name: whole.prompts[name] for name in study.prompts},
                "models": [model for model in whole.models if model.name in systems],
                "baselines": [tagger for tagger in whole.baselines if tagger.name in systems],
                "splits": [*searched, *study.splits],
            }
        )


def _cells(factors: Sequence[Factor]) -> Iterator[dict[str, str]]:
    """The full grid of the swept factors, at the base and at each single ablation of it."""
    swept = [factor for factor in factors if factor.kind == "sweep"]
    ablated = [factor for factor in factors if factor.kind == "ablate"]
    base = {factor.name: str(factor.own) for factor in ablated}
    changes = [{}] + [{f.name: value} for f in ablated for value in f.values if value != f.own]
    for change in changes:
        # `--only` can take a factor's own value away.
        if all((base | change)[factor.name] in factor.values for factor in ablated):
            for values in product(*(factor.values for factor in swept)):
                yield dict(zip((f.name for f in swept), values, strict=True)) | base | change
