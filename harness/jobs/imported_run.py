"""Generations made elsewhere, checked against the study's queries."""

from collections.abc import Callable
from dataclasses import astuple
from pathlib import Path

from ...corpora import SpanrefError
from ...experiments.jobs import RunJob
from ...scorers.generations import pair_with_queries, read_generations, with_known_ids
from ..engines.base import Completion
from ..prompting.questions import Questions
from ..store.keys import digest


class ImportedRun:
    def __init__(self, questions: Questions, job: RunJob) -> None:
        assert job.imported
        path = job.imported.path
        generations = read_generations(path, job.imported.fields.model_dump())
        queries = {d.id: questions.queries(d) for d in questions.data.splits[job.split]}
        if questions.study.tasks[job.setting.task].most(job.split):
            generations = [own for own in with_known_ids(generations, queries) if own.id in queries]
        try:
            pairs = [
                pair for own in pair_with_queries(queries, generations).values() for pair in own
            ]
        except SpanrefError as error:
            raise SpanrefError(f"{path}: {error}") from None
        self.numbered = questions.numbered(job.split)
        self._completions = [Completion(own.output, own.finish_reason) for _, own in pairs]
        places = [
            (query.document_id, number, query.start, query.end) for query, number in self.numbered
        ]
        self.inputs = {
            "engine": "imported",
            "model": job.setting.system,
            "generations": digest([places, [*map(astuple, self._completions)]]),
        }

    def complete(self, journal: Path | None, advance: Callable[[int], None]) -> list[Completion]:
        advance(len(self._completions))
        return self._completions
