"""What the runs that store generations have in common."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ...corpora import Query
from ...experiments.jobs import PlannedRun
from ...scorers import Generation
from ..engines import Completion
from ..progress import Update
from ..prompting.questions import Questions
from ..store.keys import digest, file_digest, key_of
from ..store.records import GENERATIONS, RECORD, RunRecord
from ..store.store import Adapter, Store
from ..store.versions import write_stored
from ..store.workspace import Attempt
from .base import Job


@dataclass(frozen=True, eq=False)
class GeneratedRun(Job[PlannedRun]):
    verb = "generate"

    @cached_property
    def questions(self) -> Questions:
        return Questions(self.study, self.planned.setting, self.data)

    @cached_property
    def numbered(self) -> list[tuple[Query, int]]:
        return self.questions.numbered(self.planned.at.split)

    @abstractmethod
    def complete(
        self, loaded: Any, update: Update, adapter: Adapter | None, kept: Path | None
    ) -> list[Completion]:
        """An answer for each query. Those so far are written into the folder `kept`."""

    def generations(self, completions: Sequence[Completion]) -> list[Generation]:
        return [
            Generation(query.document_id, done.text, done.finish_reason, n, query.start, query.end)
            for (query, n), done in zip(self.numbered, completions, strict=True)
        ]

    def _digest_by_query(self, asked: Sequence[object]) -> str:
        pairs = zip(self.numbered, asked, strict=True)
        return digest([(q.document_id, n, q.start, q.end, item) for (q, n), item in pairs])

    def _store(
        self,
        completions: Sequence[Completion],
        recorded: dict[str, Any],
        store: Store,
        attempt: Attempt,
    ) -> None:
        counts = [
            {"prompt_tokens": c.prompt_tokens, "output_tokens": c.tokens} for c in completions
        ]
        for name in counts[0]:
            values = [count[name] for count in counts]
            recorded[name] = None if None in values else sum(filter(None, values))
        with store.writing("runs", key_of(recorded["inputs"]), attempt.folder) as out:
            # JSON from elsewhere can hold half a surrogate pair, which only its escape can store.
            with (out / GENERATIONS).open("w", encoding="utf-8", errors="backslashreplace") as file:
                for generation, count in zip(self.generations(completions), counts, strict=True):
                    print(json.dumps(asdict(generation) | count, ensure_ascii=False), file=file)
            record = RunRecord(**recorded, generations_sha256=file_digest(out / GENERATIONS))
            write_stored(out / RECORD, record)
