"""One run's answers from a server, kept as they come so that a failure loses none."""

import logging
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from ...corpora import SpanrefError
from ...experiments.jobs import RunJob
from ...experiments.models import Model
from ..engines.answers import Answers
from ..engines.base import Completion
from ..libraries import require
from ..prompting.grammars import conforms
from ..prompting.questions import Questions
from ..store.keys import digest

log = logging.getLogger("spanref")


class ServedRun:
    def __init__(self, questions: Questions, job: RunJob, model: Model) -> None:
        assert model.server and questions.study.generation.max_new_tokens
        require("a model on a server", ["openai", "llguidance"], "server")
        task = questions.study.tasks[job.setting.task]
        if task.is_restricted(job.split) and not model.server.allow_restricted:
            raise SpanrefError(
                f"task {job.setting.task!r} is restricted, and would be sent to "
                f"{model.server.url}. If that server may see it, set `server.allow_restricted`."
            )
        self._questions, self._job, self._model, self._server = questions, job, model, model.server
        self._decoding, self._limit = (
            questions.study.generation,
            questions.study.generation.max_new_tokens,
        )
        self.numbered = questions.numbered(job.split)
        asked = zip(self.numbered, self._messages(), strict=True)
        self.inputs = {
            "engine": "server",
            "server": model.server.url,
            "model": model.path,
            "model_revision": model.revision,
            "requests": digest([(q.document_id, n, q.start, q.end, m) for (q, n), m in asked]),
            "decoding": "greedy",
            "limit": self._limit,
            "concurrency": self._decoding.concurrency,
        }
        if grammars := questions.grammars(job):
            self.inputs |= {"constraint": job.constraint, "grammars": digest(grammars)}

    def complete(self, journal: Path | None, advance: Callable[[int], None]) -> list[Completion]:
        from ..engines.server import ServerEngine

        def check(number: int, completion: Completion) -> None:
            if not allowed(number, completion):
                raise self._questions.refusal(
                    self.numbered[number][0], "the server's answer breaks the constraint"
                )

        def keep(number: int, completion: Completion) -> None:
            answers.add({number: completion})
            advance(1)

        answers = Answers(journal, check)
        done = answers.done
        advance(len(done))
        log.info(f"Sending text to {self._server.url}.")
        engine = ServerEngine(self._server, self._model.path, self._decoding.concurrency)
        with closing(engine):
            extras, allowed = self._constraint(engine)
            requests = {
                number: {"messages": messages, **extras[number]}
                for number, messages in enumerate(self._messages())
                if number not in done
            }
            try:
                engine.generate(requests, self._limit, keep)
            except SpanrefError as error:
                kept = f" {len(done)} of {len(self.numbered)} answers are kept; run again to go on."
                raise SpanrefError(f"{str(error).rstrip('.')}.{kept if journal else ''}") from None
        return answers.in_order(len(self.numbered))

    def _messages(self) -> list[list[dict[str, str]]]:
        shown = self._questions.shown_examples(self._job)
        return [self._questions.prompter.messages(query, shown) for query, _ in self.numbered]

    def _constraint(self, engine: Any) -> tuple[list[Any], Callable[[int, Completion], bool]]:
        """What each request adds, by a means that the server is proved to obey, and its check."""
        from ..engines.server import by_grammar, by_schema

        fmt, queries = self._questions.fmt, [query for query, _ in self.numbered]
        if (grammars := self._questions.grammars(self._job)) is None:
            return [{}] * len(queries), lambda *_: True
        if engine.enforces_grammars():
            return [*map(by_grammar, grammars)], lambda number, done: conforms(
                grammars[number], done.text, finished=done.finish_reason == "stop"
            )
        schemas = [fmt.json_schema(query) for query in queries]
        if self._job.constraint == "syntax" and all(schemas) and engine.enforces_schemas():
            return (
                [*map(by_schema, schemas)],
                lambda number, done: (
                    done.finish_reason == "length"
                    or fmt.parse(queries[number], done.text).fully_parsed
                ),
            )
        raise SpanrefError(
            f"{self._server.url} does not enforce the constraint {self._job.constraint} for "
            f"{fmt.name}: a test request broke it. It needs vLLM's grammars or, for `syntax` on a "
            "JSON format, JSON schemas."
        )
