"""What every job is: what it needs, its key, and doing it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

from ...corpora import SpanrefError
from ...corpora.errors import discreetly
from ...experiments.design.factors import as_settings
from ...experiments.design.sources import Source
from ...experiments.planning.runs import PlannedAdapter, PlannedRun
from ...experiments.planning.task_data import TaskData
from ...experiments.settings.schema import Study
from ..libraries import versions
from ..progress import Update
from ..store.keys import key_of
from ..store.store import Kind, Store
from ..store.workspace import Attempt

T = TypeVar("T")
Planned = TypeVar("Planned", bound=PlannedAdapter | PlannedRun, covariant=True)

_RECORD_BYTES = 4096
# An output token's text, and its share of the fields of its line.
_BYTES_A_TOKEN = 8


class Memo:
    """What several jobs would each take seconds to work out. Another process starts empty."""

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}

    def get(self, name: Hashable, work_out: Callable[[], T]) -> T:
        """A refusal is remembered too, because `plan` goes on after one."""
        if name not in self._values:
            try:
                self._values[name] = work_out()
            except SpanrefError as error:
                self._values[name] = error
        if isinstance(value := self._values[name], SpanrefError):
            raise value
        return value

    def __reduce__(self) -> Any:
        return Memo, ()


@dataclass(frozen=True, eq=False)
class Job(ABC, Generic[Planned]):
    """One piece of work whose result is stored.

    It holds its documents, so it can be sent to another process whatever happens to the files.
    `precision` is what it computes in, or None if it needs no device. `sources` has the data of
    each task that it is trained on.
    """

    study: Study
    planned: Planned
    data: TaskData
    memo: Memo
    precision: str | None
    sources: Mapping[Source, TaskData] = field(default_factory=dict, kw_only=True)

    verb: ClassVar[str]
    kind: ClassVar[Kind] = "runs"
    to_save_memory: ClassVar[str] = "set a smaller `window`, or lower `generation.concurrency`"

    @property
    def id(self) -> str:
        return self.planned.id

    @property
    def name(self) -> str:
        return f"{self.verb} {self.id} {as_settings(self.planned.factors)}".rstrip()

    @property
    def needs_device(self) -> bool:
        return self.precision is not None

    @property
    def gpus(self) -> int:
        """How many devices it takes, where it needs any."""
        return 1

    @property
    def follows_device(self) -> bool:
        """Whether its precision is the device's, and not one that the study asks for."""
        return self.needs_device

    @property
    def is_restricted(self) -> bool:
        """Whether its text must stay out of every message."""
        at, tasks = self.planned.at, self.study.tasks
        if any(tasks[source.task].is_restricted("train") for source in self.sources):
            return True
        return at.task in tasks and tasks[at.task].is_restricted(at.split)

    @property
    def needs(self) -> str | None:
        """The key of the job that must be stored first."""
        return None

    @property
    def awaits(self) -> list[str]:
        return [self.needs] if self.needs else []

    @property
    def loads(self) -> Hashable | None:
        """Names what `load` gives. Jobs with the same name share it, and share its failure."""
        return None

    @property
    def served(self) -> dict[str, Any]:
        """What answers it, as the manifest and results.csv say."""
        return {}

    @property
    def label_facts(self) -> dict[str, Any]:
        """What the manifest says of an imported file's labels."""
        return {}

    @property
    def tokens(self) -> dict[str, int]:
        """Its columns in the plan's table of tokens, if a tokenizer is at hand."""
        return {}

    @property
    def disk_bytes(self) -> int:
        """About what it adds to the store."""
        return _RECORD_BYTES + _BYTES_A_TOKEN * self.tokens.get("expected_output", 0)

    @property
    def target_facts(self) -> dict[str, Any]:
        """What it knows of the lengths of its setting's targets."""
        return {}

    @abstractmethod
    def _work_out_inputs(self) -> dict[str, Any]:
        """Refuses what it finds wrong on the way."""

    @cached_property
    def inputs(self) -> dict[str, Any]:
        """All that decides its output."""
        inputs, axes = self._work_out_inputs(), self.planned.at.later_axes()
        return inputs | {"axes": axes} if axes else inputs

    @cached_property
    def key(self) -> str:
        """Known before any training, because a run has its adapter's key here and no weights."""
        return key_of(self.inputs)

    def check(self) -> None:
        """Raises whatever would stop it that can be known with no model loaded."""
        with discreetly(restricted=self.is_restricted):
            _ = self.inputs

    def stored(self, store: Store) -> str | None:
        """Its key in the store, if it is there."""
        return store.finished_run(self.inputs, self.needs)

    def fetch(self) -> None:
        """Downloads its weights, so that a node with no network can do it."""

    def load(self, update: Update) -> AbstractContextManager[Any]:
        return nullcontext()

    @abstractmethod
    def do(self, loaded: Any, store: Store, attempt: Attempt) -> None:
        """Puts its output and its record into the store."""

    def _confidence_inputs(self) -> dict[str, Any]:
        return {"confidence": True} if self.study.confidence else {}

    def _recorded(self, model: str, attempt: Attempt) -> dict[str, Any]:
        """What every record has."""
        finished = datetime.now(UTC).isoformat(timespec="seconds")
        job = {"id": self.planned.id, "model": model, "inputs": self.inputs, "finished": finished}
        return job | attempt.facts()

    def _recorded_import(self, system: str, attempt: Attempt) -> dict[str, Any]:
        """The same for what was made elsewhere, whose machine and time are unknown."""
        attempt.runs_in({"hardware": "made elsewhere", "versions": versions([])})
        return self._recorded(system, attempt) | {"seconds": None}

    def __getstate__(self) -> dict[str, Any]:
        """Another process works the key out again, and so notices what has changed."""
        return {own.name: getattr(self, own.name) for own in fields(self)}


def jobs_to_do(jobs: Sequence[Job], store: Store) -> list[Job]:
    """Those that the store lacks, each once. An adapter is trained only for a missing run.

    A deleted adapter may come back with other weights, so all its runs are then tried again. Each
    is found in the store if the weights are the same. One that diverged is not tried again.
    """
    distinct: dict[str, Job] = {}
    for job in jobs:
        distinct.setdefault(job.key, job)
    lacking = {key for key, job in distinct.items() if not job.stored(store)}
    awaited = {distinct[key].needs for key in lacking}
    to_train = {key for key in lacking if key in awaited}
    wanted = (lacking - {job.needs for job in jobs}) | to_train
    to_do = [job for key, job in distinct.items() if key in wanted or job.needs in to_train]
    diverged = {key for key in to_train if store.divergence(key)}
    return [job for job in to_do if not diverged & {job.key, job.needs}]
