"""What the runs that store generations have in common."""

import json
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ...corpora import Query, SpanrefError
from ...experiments.planning.runs import PlannedRun
from ...formats.labels import asks_each_label
from ...scorers import Generation
from ...scorers.notices import failed_answers
from ..engines import Completion
from ..engines.base import Sampling
from ..progress import Update
from ..prompting.questions import Questions
from ..store.keys import digest, file_digest, key_of
from ..store.records import GENERATIONS, RECORD, RunRecord
from ..store.store import Adapter, Store
from ..store.versions import write_stored
from ..store.workspace import Attempt
from .base import Job

_USUAL_SAMPLE_SEED = 13


@dataclass(frozen=True, eq=False)
class GeneratedRun(Job[PlannedRun]):
    verb = "generate"

    @cached_property
    def questions(self) -> Questions:
        return Questions(self.study, self.planned.setting, self.data)

    @cached_property
    def numbered(self) -> list[tuple[Query, int]]:
        return self.questions.numbered(self.planned.at.split)

    @cached_property
    def sampling(self) -> Sampling | None:
        """A query's seed does not depend on which other documents are scored."""
        if not (settings := self.study.generation).temperature:
            return None
        places = ([self._sample_seed, query.document_id, n] for query, n in self.numbered)
        # Seven digits, because some servers take only a signed 32-bit seed.
        seeds = [int(digest(place)[:7], 16) for place in places]
        return Sampling(settings.temperature, settings.top_p, seeds)

    @property
    def _sample_seed(self) -> int:
        seed = self.planned.sample_seed
        return _USUAL_SAMPLE_SEED if seed is None else seed

    def _decoding_inputs(self) -> dict[str, Any]:
        settings = self.study.generation.later_settings() | self._confidence_inputs()
        settings.pop("memory_share", None)  # It changes no output.
        if self.study.generation.temperature:
            return settings | {"decoding": "sampled", "sample_seed": self._sample_seed}
        settings.pop("top_p", None)  # A sweep may set it in a greedy cell.
        return settings | {"decoding": "greedy"}

    @abstractmethod
    def complete(
        self, loaded: Any, update: Update, adapter: Adapter | None, kept: Path | None
    ) -> list[Completion]:
        """An answer for each query. Those so far are written into the folder `kept`."""

    def generations(self, completions: Sequence[Completion]) -> list[Generation]:
        generations, names_labels = [], asks_each_label(self.questions.fmt)
        for (query, number), done in zip(self.numbered, completions, strict=True):
            place = number, query.start, query.end, query.labels[0] if names_labels else None
            answer = query.document_id, done.text, done.finish_reason
            generations.append(Generation(*answer, *place, logprobs=done.logprobs))
        return generations

    def _check_failures(self, answers: Iterable[Generation]) -> None:
        if self.study.failed_answers == "stop" and (failed := failed_answers(answers)):
            raise SpanrefError(
                f"{failed}. None is taken for an empty answer. Ask again or, to score them as not "
                "parsed, set `failed_answers: count`"
            )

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
        if reasoned := [done.reasoning_tokens for done in completions if _has_reasoned(done)]:
            recorded["reasoning_tokens"] = None if None in reasoned else sum(filter(None, reasoned))
        with store.writing("runs", key_of(recorded["inputs"]), attempt.folder) as out:
            # JSON from elsewhere can hold half a surrogate pair, which only its escape can store.
            with (out / GENERATIONS).open("w", encoding="utf-8", errors="backslashreplace") as file:
                lines = zip(self.generations(completions), completions, counts, strict=True)
                for generation, done, count in lines:
                    line = vars(generation) | count
                    del line["usage"]
                    if _has_reasoned(done):
                        line["reasoning"] = done.reasoning
                        line["reasoning_tokens"] = done.reasoning_tokens
                    if not generation.label:
                        del line["label"]
                    if (logprobs := line.pop("logprobs")) is not None:
                        line["logprobs"] = logprobs
                    print(json.dumps(line, ensure_ascii=False), file=file)
            record = RunRecord(**recorded, generations_sha256=file_digest(out / GENERATIONS))
            write_stored(out / RECORD, record)


def _has_reasoned(done: Completion) -> bool:
    """Some servers show the reasoning and do not count it, and others only count it."""
    return bool(done.reasoning or done.reasoning_tokens)
