"""All that tables and figures are drawn from."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...corpora import Document
from ...experiments.design.axes import VOTE
from ...experiments.design.conditions import Contrast, Where, first_grounders, within
from ...experiments.design.factors import Factor
from ...experiments.design.grouping import grouped
from ...experiments.design.votes import PlannedVote
from ...experiments.settings.analyses import Statistics
from ...scorers.fates import Stage
from ..inference.comparison import Comparison, Conclusion
from .loss_curve import LossCurve
from .runs import RunResult

Fact = Mapping[str, Any]

# Some stage has at least a seventh.
_NOTABLE_PART = 0.14
_ROUNDING = 1e-9


@dataclass(frozen=True)
class ContrastResult:
    """A contrast, with its comparison and its adjusted p-value.

    `comparison` is None until every run of both sides is finished. `provisional` marks a Holm p
    whose family has such a gap: it can only fall. With `only_samples`, a side's runs are samples of
    one adapter or one set of examples. `of_methods` says whether both sides' runs stand for their
    methods. `by_stage` has what each stage adds to the difference, and `by_task` the differences of
    which a pooled one is the mean.
    """

    contrast: Contrast
    comparison: Comparison | None
    p_holm: float | None = None
    provisional: bool = False
    only_samples: bool = False
    first_runs: tuple[RunResult, RunResult] | None = None  # Of each side, to link to.
    of_methods: bool = True
    by_stage: Mapping[Stage, float] = field(default_factory=dict, compare=False)
    by_task: Mapping[str, float] = field(default_factory=dict, compare=False)
    protocol: str = "strict"

    @property
    def sign_holds_on(self) -> int:
        """The number of tasks whose own difference has the sign of the pooled one."""
        whole = sum(self.by_task.values())
        return sum(own * whole > 0 and abs(own) > _ROUNDING for own in self.by_task.values())

    @property
    def conclusion(self) -> Conclusion | None:
        return self.comparison.conclusion if self.comparison else None

    @property
    def main_stages(self) -> list[Stage]:
        """Those that give most of the difference, the largest first."""
        whole, shares = sum(self.by_stage.values()), self.by_stage
        notable: list[Stage] = [
            s for s in shares if abs(whole) > _ROUNDING and shares[s] / whole >= _NOTABLE_PART
        ]
        notable.sort(key=lambda stage: -abs(shares[stage]))
        return notable[:3]

    @property
    def p_value(self) -> float | None:
        """A contrast outside every family gets its interval only."""
        return self.comparison.p_value if self.contrast.family and self.comparison else None

    @property
    def overall_p_value(self) -> float | None:
        return self.comparison.overall_p_value if self.contrast.family and self.comparison else None

    @property
    def overall_p_holm(self) -> float | None:
        return self.comparison.overall_p_holm if self.comparison else None

    @property
    def no_p_value_reason(self) -> str | None:
        """Why a declared test on documents could not be done."""
        found = self.comparison
        return found.no_p_value_reason if self.contrast.family and found else None

    @property
    def several_runs(self) -> bool:
        """Whether either side has them."""
        found = self.comparison
        return found is not None and max(found.runs_a, found.runs_b) > 1


@dataclass(frozen=True)
class Evidence:
    """A study's scored runs and contrasts, with the facts of its data.

    `corpora` are by study, task and split. The next four describe the data: each of their items has
    some axes and some counts. `as_published` is for a paper's own tables, which keep to that
    paper's statistics. Only the `quotable` corpora may have their text in a table.
    """

    runs: Sequence[RunResult]
    contrasts: Sequence[ContrastResult] = ()
    corpora: dict[tuple[str, str, str], list[Document]] = field(default_factory=dict)
    splits: Sequence[Fact] = ()
    conversions: Sequence[Fact] = ()
    targets: Sequence[Fact] = ()
    tagging: Sequence[Fact] = ()
    as_published: bool = False
    factors: Sequence[Factor] = ()
    curves: Sequence[LossCurve] = ()
    statistics: Statistics = field(default_factory=Statistics)
    votes: Sequence[PlannedVote] = ()
    quotable: Collection[tuple[str, str, str]] = ()
    rescored: Sequence[str] = ()  # Sentences on how the code that scores has changed.

    def within(self, where: Where) -> "Evidence":
        """A contrast goes with its first side, on all its tasks."""
        return replace(
            self,
            runs=[run for run in self.runs if within(run.condition, where)],
            contrasts=[
                c for c in self.contrasts if all(within(a, where) for a, _ in c.contrast.pairs)
            ],
            splits=[fact for fact in self.splits if within(fact, where)],
            conversions=[fact for fact in self.conversions if within(fact, where)],
            targets=[fact for fact in self.targets if within(fact, where)],
            tagging=[fact for fact in self.tagging if within(fact, where)],
            factors=[factor for factor in self.factors if within({"study": factor.study}, where)],
            curves=[curve for curve in self.curves if within(curve.at, where)],
            votes=[vote for vote in self.votes if within(vote.at, where)],
        )

    def with_stage(self, stage: str) -> "Evidence":
        return replace(self, runs=[run for run in self.runs if stage in run.stages])

    def stored(self) -> list[RunResult]:
        """Each run once, and no vote."""
        return [run for run in self.once_each() if run.provenance.get("engine") != VOTE]

    def once_each(self) -> list[RunResult]:
        """Each run under its format's first grounder."""
        first = first_grounders(run.condition for run in self.runs)
        return [r for r in self.runs if (c := r.condition).grounder == first[c.study, c.format]]


def by_axes(runs: Iterable[RunResult], axes: Sequence[str]) -> dict[Any, list[RunResult]]:
    return grouped((run.condition.on(axes), run) for run in runs)
