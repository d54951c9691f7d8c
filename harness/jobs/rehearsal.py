"""Jobs that try out a part of another, and store nothing."""

from collections.abc import Hashable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields
from typing import Any, Generic, Self, TypeVar

from ..engines import Engine
from ..engines.answers import Answers
from ..engines.base import Requests
from ..progress import Update
from ..store.store import Store
from ..store.workspace import Attempt
from .base import Job
from .local_model import LocalModelJob
from .local_run import LocalRun

Real = TypeVar("Real", bound=LocalModelJob)


@dataclass(frozen=True, eq=False)
class Rehearsal(Job, Generic[Real]):
    """It loads what the `real` job would, on the same devices."""

    real: Real

    @classmethod
    def of(cls, real: Real, **more: Any) -> Self:
        return cls(*(getattr(real, field.name) for field in fields(Job)), real, **more)  # pyright: ignore[reportCallIssue]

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


class EngineStart(Rehearsal[LocalRun]):
    verb = "start the engine of"

    def do(self, loaded: Engine, store: Store, attempt: Attempt) -> None:
        hello = self.real.chat.prompt_ids([{"role": "user", "content": "Say hello."}])
        Answers(1).collect(loaded.generate(Requests([hello], limit=2)))


def engine_starts(jobs: Sequence[Job]) -> list[Job]:
    """One for each engine that these jobs would first start only after some training."""
    if not {job.needs for job in jobs} & {job.key for job in jobs}:
        return []
    runs = {job.loads: job for job in reversed(jobs) if isinstance(job, LocalRun)}
    return [EngineStart.of(run) for run in reversed(runs.values())]
