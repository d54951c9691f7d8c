"""One run's answers from a server, kept as they come so that a failure loses none."""

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...corpora import SpanrefError
from ...corpora.errors import discreetly, listing, log
from ...corpora.parsing.extras import require
from ...experiments.settings.models import Model, Server
from ...scorers import Generation
from ...scorers.endings import CUT_PROMPT, is_failure
from ..engines import Completion
from ..engines.answers import Answers
from ..engines.cut_prompts import cut_prompts
from ..engines.reasoning import marker_of, without_reasoning
from ..engines.server import Request, ServerEngine, by_grammar, by_schema
from ..libraries import versions
from ..progress import Update
from ..prompting.grammars import conforms
from ..store.keys import digest
from ..store.store import Adapter, Store
from ..store.workspace import Attempt
from .generated_run import GeneratedRun

# A rule of thumb, since the server's tokenizer is not at hand.
_BYTES_A_TOKEN = 4


@dataclass(frozen=True, eq=False)
class ServerRun(GeneratedRun):
    source: Model
    server: Server

    @property
    def loads(self) -> Hashable:
        return self.source, self.study.generation

    @property
    def served(self) -> dict[str, Any]:
        return {"engine": "server", "concurrency": self.study.generation.concurrency}

    def expected_use(self) -> tuple[int, int, int, int]:
        """Its requests, and about how many tokens their prompts, gold targets and limits have."""
        questions, count = self.questions, len(self.numbered)
        prompts = (
            own["content"] for asked in questions.conversations(self.planned) for own in asked
        )
        targets = (own for _, own in questions.answered(self.data.splits[self.planned.at.split]))
        tokens = (
            sum(len(text.encode(errors="replace")) for text in texts) // _BYTES_A_TOKEN
            for texts in (prompts, targets)
        )
        limit = count * (self.study.generation.max_new_tokens or 0)
        return count, next(tokens), min(next(tokens), limit), limit

    def _work_out_inputs(self) -> dict[str, Any]:
        require("a model on a server", ["openai", "llguidance"], "server")
        at = self.planned.at
        if self.is_restricted and not self.server.allow_restricted:
            raise SpanrefError(
                f"task {at.task!r} is restricted, and would be sent to {self.server.url}. If that "
                "server may see it, set `server.allow_restricted`."
            )
        inputs = {
            **self.served,
            "server": self.server.url,
            "model": self.source.path,
            "model_revision": self.source.revision,
            "requests": self._digest_by_query(self.questions.conversations(self.planned)),
            "limit": self.study.generation.max_new_tokens,
            **self._decoding_inputs(),
            **self.source.later_settings(),
            **self.server.later_settings(),
        }
        if grammars := self._grammars():
            inputs |= {"constraint": at.constraint, "grammars": digest(grammars)}
        return inputs

    def check(self) -> None:
        for key in ("gpus", "memory_share", "stop_loops"):
            if key in self.study.generation.later_settings():
                raise SpanrefError(
                    f"the model {self.source.name!r} is on a server, where `generation.{key}` does "
                    "not apply: unset it, or give the model a part of its own"
                )
        wanted = self.study.generation.later_settings()
        if lost := [
            key for key in ("temperature", "top_p") if key in wanted and key in self.server.remove
        ]:
            raise SpanrefError(
                f"`generation.{lost[0]}` is set, but the server of {self.source.name!r} has it "
                "under `remove`: unset one, or give the model a part of its own"
            )
        if self.study.confidence and self._grammars():
            raise SpanrefError(
                f"the model {self.source.name!r} is on a server, whose probabilities under a "
                "constraint are not the model's own: unset `confidence`, or give it a part of "
                "its own"
            )
        super().check()

    def load(self, update: Update) -> AbstractContextManager[ServerEngine]:
        return closing(ServerEngine(self.server, self.source.path, self.study.generation))

    def do(self, loaded: ServerEngine, store: Store, attempt: Attempt) -> None:
        attempt.runs_in({"hardware": self.server.url, "versions": versions(["openai"])})
        completions = self.complete(loaded, attempt.note, None, attempt.kept)
        recorded = self._recorded(self.source.path, attempt) | {"penalties_sent": loaded.penalties}
        self._store(completions, recorded, store, attempt)

    def complete(
        self, loaded: ServerEngine, update: Update, adapter: Adapter | None, kept: Path | None
    ) -> list[Completion]:
        log.info(f"Sending text to {self.server.url}.")
        constraints, is_allowed = self._constraint(loaded)

        def accepted(number: int, done: Completion) -> Completion:
            query, _ = self.numbered[number]
            marker = self.source.reasoning_marker or marker_of(done, query)
            if marker and not (
                done.reasoning or constraints[number] or is_failure(done.finish_reason)
            ):
                done = without_reasoning(done, marker)
            if (answer := Generation(query.document_id, done.text, done.finish_reason)).failed:
                self._check_failures([answer])
            elif not is_allowed(number, done):
                raise self.questions.refusal(query, "the server's answer breaks the constraint")
            elif self.study.confidence and done.text and not done.logprobs:
                cause = "the server gave no log-probabilities of its answer; unset `confidence`"
                raise self.questions.refusal(query, cause)
            return done if self.study.confidence else replace(done, logprobs=None)

        def drawing(number: int) -> Request:
            return self.sampling.fields(number) if self.sampling else {}

        answers = Answers(len(self.numbered), kept and kept / "answers.jsonl", update=update)
        wanted = {"logprobs": True} if self.study.confidence else {}
        requests = {
            number: {"messages": messages, **constraints[number], **drawing(number), **wanted}
            for number, messages in enumerate(self.questions.conversations(self.planned))
            if number not in answers.done
        }
        try:
            with discreetly(restricted=self.is_restricted):
                answers.collect(loaded.generate(requests, accepted))
            return self._without_cut_prompts(answers)
        except SpanrefError as error:
            message = f"{str(error).rstrip('.')}."
            if kept:
                count = f"{len(answers.done)} of {len(self.numbered)}"
                message += f" {count} answers are kept; run again to go on."
            raise SpanrefError(message) from None

    def _without_cut_prompts(self, answers: Answers) -> list[Completion]:
        """An answer to part of a prompt is a failed one."""
        completions = answers.collect([])
        cut = cut_prompts(self.questions.conversations(self.planned), completions)
        if cut and self.study.failed_answers == "stop":
            answers.forget(cut)
            names = listing(dict.fromkeys(self.numbered[n][0].document_id for n in sorted(cut)))
            raise SpanrefError(
                f"failed answers: the server counted too few tokens for {len(cut)} prompts, so it "
                f"has cut them ({names}). Raise its context, set a `window` or, to score them as "
                "not parsed, set `failed_answers: count`"
            )
        return [
            replace(done, finish_reason=CUT_PROMPT) if number in cut else done
            for number, done in enumerate(completions)
        ]

    def _grammars(self) -> list[str] | None:
        grammars = self.questions.grammars(self.planned)
        written = [grammar for grammar in grammars or () if isinstance(grammar, str)]
        if grammars and not written:
            raise SpanrefError(
                f"the model {self.source.name!r} is on a server, which cannot keep a list to the "
                "constraint `forward`: use `source`, or give the model a part of its own"
            )
        return written or None

    def _constraint(
        self, engine: ServerEngine
    ) -> tuple[list[Request], Callable[[int, Completion], bool]]:
        """What each request adds, by a means that the server is proved to obey, and its check."""
        fmt, queries = self.questions.fmt, [query for query, _ in self.numbered]
        if (grammars := self._grammars()) is None:
            return [{}] * len(queries), lambda *_: True

        def keeps_to_grammar(number: int, done: Completion) -> bool:
            return conforms(grammars[number], done.text, finished=done.finish_reason == "stop")

        def keeps_to_schema(number: int, done: Completion) -> bool:
            cut_short = done.finish_reason == "length"
            return cut_short or fmt.parse(queries[number], done.text).fully_parsed

        if engine.enforces_grammars():
            return [*map(by_grammar, grammars)], keeps_to_grammar
        constraint, schemas = self.planned.at.constraint, [*map(fmt.json_schema, queries)]
        if constraint == "syntax" and all(schemas) and engine.enforces_schemas():
            return [*map(by_schema, schemas)], keeps_to_schema
        raise SpanrefError(
            f"{self.server.url} does not enforce the constraint {constraint} for {fmt.name}: a "
            "test request broke it. It needs vLLM's grammars or, for `syntax` on a JSON format, "
            "JSON schemas."
        )
