"""One part of a suite with its factors: the study of each cell, and all their runs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

from ..design.conditions import Condition
from ..design.factors import DEVELOPMENT, SELECTED, Factor, of_training
from ..design.grouping import grouped
from ..design.votes import PlannedVote
from ..settings.schema import Study
from .levels import Levels
from .runs import PlannedRun, awaiting_choice, runs_of

# A value for each factor that applies. The others keep the study's own settings.
Cell = tuple[tuple[str, str], ...]


@dataclass(frozen=True, eq=False)
class Grid:
    """One part's cells and runs.

    `study` may have been narrowed. `changed` gives a cell of the study as it was before that. The
    `declared_votes` also date from before, so that none goes on with fewer runs.
    """

    study: Study
    levels: tuple[Levels, ...]
    changed: Callable[[Cell], Study]
    declared_votes: tuple[PlannedVote, ...] = ()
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
        if not self.levels:
            return runs_of(self.study)
        # A factor changes no axis, so every cell has its runs in the same order.
        in_cell: dict[Cell, list[PlannedRun]] = {(): runs_of(self.cell({}))}

        def placed(number: int, values: Mapping[str, str]) -> PlannedRun:
            if (cell := tuple(values.items())) not in in_cell:
                in_cell[cell] = runs_of(self.cell(values))
            run = in_cell[cell][number]
            adapter = run.adapter and replace(run.adapter, factors=of_training(dict(values)))
            return replace(run, at=run.at.replace(**values), adapter=adapter)

        runs = []
        for at, seeds in grouped((run.at, n) for n, run in enumerate(in_cell[()])).items():
            factors = [f.factor for f in self.levels if f.applies_to(in_cell[()][seeds[0]])]
            tuned = {factor.name: SELECTED for factor in factors if factor.tuned}
            if tuned and at.split != DEVELOPMENT:
                searches = grouped((at.replace(**(v | tuned)), v) for v in _cells(factors))
                for (place, tried), n in product(searches.items(), seeds):
                    runs.append(awaiting_choice(place, [placed(n, values) for values in tried]))
            elif tuned or at.split in self.study.splits:
                runs += [placed(n, values) for values, n in product(_cells(factors), seeds)]
        return runs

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

    def only_searches(self, at: Condition) -> bool:
        """Whether it is scored only in order to choose a value."""
        return at.split not in self.study.splits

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
