"""One run's answers from a model on this machine."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ...corpora import SpanrefError
from ...experiments.jobs import RunJob
from ..engines.answers import Answers
from ..engines.base import Adapter, Completion, Engine
from ..prompting.encoding import Encoder
from ..prompting.grammars import PROOF_TOKENS, conforms, is_in_force


def complete(
    encoder: Encoder,
    job: RunJob,
    engine: Engine,
    adapter: Adapter | None,
    advance: Callable[[int], None],
    journal: Path | None = None,
) -> list[Completion]:
    """A constraint is proved before the run, and every output is checked before it is kept."""
    requests, grammars = encoder.requests(job), encoder.grammars(job)
    prompts = [request.prompt for request in requests]

    def ask(grammar: str | None) -> str:
        hello = encoder.chat.prompt_ids([{"role": "user", "content": "Say hello."}])
        within = None if grammar is None else [grammar]
        return engine.generate([hello], PROOF_TOKENS, adapter, lambda _: None, within)[0].text

    def check(number: int, done: Completion) -> None:
        finished = done.finish_reason == "stop"
        if grammars and not conforms(grammars[number], done.text, finished=finished):
            cause = f"the output breaks the constraint {job.constraint}"
            raise encoder.refusal(requests[number].query, cause)

    if grammars and not is_in_force(ask):
        raise SpanrefError(f"{job.id}: the engine ignores constraints: a test request broke one")
    answers = Answers(journal, check)
    advance(len(answers.done))
    engine.generate(prompts, encoder.limit, adapter, advance, grammars, answers)
    return [
        replace(done, prompt_tokens=len(prompt))
        for done, prompt in zip(answers.in_order(len(prompts)), prompts, strict=True)
    ]
