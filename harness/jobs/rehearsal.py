"""Jobs that try out a part of another, and store nothing."""

from collections.abc import Hashable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields
from typing import Any, Generic, Self, TypeVar

from ...experiments.design.grouping import grouped
from ...formats.grammar import UNCONSTRAINED
from ..engines import Engine
from ..models.random_adapter import random_adapter
from ..progress import Update
from ..store.store import Store
from ..store.workspace import Attempt
from .base import Job
from .local_model import LocalModelJob
from .local_run import LocalRun

Real = TypeVar("Real", bound=LocalModelJob)

_TOKENS_TRIED = 2


@dataclass(frozen=True, eq=False)
class Rehearsal(Job, Generic[Real]):
    """A trial of the `real` job, which loads the same on the same devices."""

    real: Real

    @classmethod
    def of(cls, real: Real, **more: Any) -> Self:
        return cls(**{own.name: getattr(real, own.name) for own in fields(Job)}, real=real, **more)

    @property
    def name(self) -> str:
        return f"{self.verb} {self.planned.at.system}"

    @property
    def follows_device(self) -> bool:
        return self.real.follows_device

    @property
    def gpus(self) -> int:
        return self.real.gpus

    @property
    def is_restricted(self) -> bool:
        """The libraries get only token ids, so their errors can be shown."""
        return False

    @property
    def loads(self) -> Hashable | None:
        return self.real.loads

    def load(self, update: Update) -> AbstractContextManager[Any]:
        return self.real.load(update)

    def stored(self, store: Store) -> None:
        return None

    def _work_out_inputs(self) -> dict[str, Any]:
        return {"rehearsal": self.verb, "of": self.real.key}


@dataclass(frozen=True, eq=False)
class EngineStart(Rehearsal[LocalRun]):
    """A start of an engine, which then serves a random adapter and each kind of grammar.

    `constrained` has a run for each format and constraint.
    """

    constrained: tuple[LocalRun, ...] = ()

    verb = "start the engine of"

    @property
    def is_restricted(self) -> bool:
        """A grammar holds its text."""
        return any(run.is_restricted for run in self.constrained)

    def do(self, loaded: Engine, store: Store, attempt: Attempt) -> None:
        real, adapter = self.real, None
        if real.needs:
            adapter = random_adapter(real.chat.files, real.study.training, attempt.folder / "trial")
        real.say_hello(loaded, adapter, None, _TOKENS_TRIED)
        if self.constrained:
            self.constrained[0].prove_constraints(loaded, adapter)
        for run in self.constrained:
            longest = max(run.numbered, key=lambda numbered: len(numbered[0].text))
            grammar = (run.encoder.grammars(run.planned) or [])[run.numbered.index(longest)]
            run.say_hello(loaded, adapter, grammar, _TOKENS_TRIED)


def engine_starts(jobs: Sequence[Job]) -> list[Job]:
    """One for each engine that these jobs would first start only after some training."""
    if not {job.needs for job in jobs} & {job.key for job in jobs}:
        return []
    starts: list[Job] = []
    for runs in grouped((job.loads, job) for job in jobs if isinstance(job, LocalRun)).values():
        hardest = max(runs, key=lambda run: run.study.training.rank if run.needs else 0)
        kinds = {(run.planned.at.format, run.planned.at.constraint): run for run in runs}
        constrained = tuple(run for (_, kept_to), run in kinds.items() if kept_to != UNCONSTRAINED)
        starts.append(EngineStart.of(hardest, constrained=constrained))
    return starts
