"""What the runs that store spans have in common."""

from dataclasses import dataclass
from typing import Any

from ...experiments.planning.runs import PlannedRun
from ..store.files import write_atomically
from ..store.keys import file_digest
from ..store.records import PREDICTIONS, RECORD, RunRecord
from ..store.store import Store
from ..store.versions import write_stored
from ..store.workspace import Attempt
from .base import Job


@dataclass(frozen=True, eq=False)
class SpanRun(Job[PlannedRun]):
    def _store(
        self,
        predictions: str,
        recorded: dict[str, Any],
        store: Store,
        attempt: Attempt,
    ) -> None:
        with store.writing("runs", self.key, attempt.folder) as out:
            write_atomically(out / PREDICTIONS, predictions)
            record = RunRecord(**recorded, predictions_sha256=file_digest(out / PREDICTIONS))
            write_stored(out / RECORD, record)
