"""One run's answers from a model on this machine."""

from collections.abc import Callable
from dataclasses import replace

from ..corpora import SpanrefError
from ..experiments.jobs import RunJob
from .constraints import PROOF_TOKENS, conforms, is_in_force
from .encoding import Encoder
from .engines.base import Adapter, Completion, Engine


def complete(
    encoder: Encoder,
    job: RunJob,
    engine: Engine,
    adapter: Adapter | None,
    advance: Callable[[int], None],
) -> list[Completion]:
    """A constraint is proved before the run, and every output is checked against it after."""
    requests, grammars = encoder.requests(job), encoder.grammars(job)
    prompts = [request.prompt for request in requests]

    def ask(grammar: str | None) -> str:
        hello = encoder.chat.prompt_ids([{"role": "user", "content": "Say hello."}])
        within = None if grammar is None else [grammar]
        return engine.generate([hello], PROOF_TOKENS, adapter, lambda _: None, within)[0].text

    if grammars and not is_in_force(ask):
        raise SpanrefError(f"{job.id}: the engine ignores constraints: a test request broke one")
    completions = engine.generate(prompts, encoder.limit, adapter, advance, grammars)
    for request, grammar, done in zip(requests, grammars or (), completions, strict=False):
        if not conforms(grammar, done.text, finished=done.finish_reason == "stop"):
            raise encoder.refusal(
                request.query, f"the output breaks the constraint {job.constraint}"
            )
    return [
        replace(done, prompt_tokens=len(prompt))
        for done, prompt in zip(completions, prompts, strict=True)
    ]
