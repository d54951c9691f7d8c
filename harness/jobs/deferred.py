"""Work whose jobs are known only once others are stored."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from functools import cached_property
from typing import Any

from ..store.keys import key_of
from ..store.store import Store
from .base import Job


class Deferred(ABC):
    """Some of its `jobs`, decided by the results that it `awaits`. Slurm queues it as one job."""

    @property
    @abstractmethod
    def jobs(self) -> list[Job]:
        """All that it may need. The last is of the kind that it is for."""

    @property
    @abstractmethod
    def id(self) -> str: ...

    @property
    @abstractmethod
    def awaits(self) -> list[str]:
        """The keys of the jobs, and the deferred work, that must end first."""

    @abstractmethod
    def due(self, store: Store) -> list[Job] | None:
        """None while that cannot be told."""

    @property
    def identity(self) -> object:
        return [job.key for job in self.jobs]

    @cached_property
    def key(self) -> str:
        """Nothing is stored under it. It names the work to Slurm and to `status`."""
        return key_of(self.identity)

    @property
    def verb(self) -> str:
        return self.jobs[-1].verb

    @property
    def loads(self) -> Hashable | None:
        return self.jobs[-1].loads

    @property
    def gpus(self) -> int:
        return max(job.gpus for job in self.jobs)

    @property
    def needs_device(self) -> bool:
        return any(job.needs_device for job in self.jobs)

    def is_over(self, store: Store) -> bool:
        due = self.due(store)
        return due is not None and all(job.stored(store) for job in due)

    def __getstate__(self) -> dict[str, Any]:
        """Another process works the key out again, as it does a job's."""
        return {name: value for name, value in vars(self).items() if name != "key"}
