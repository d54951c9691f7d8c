"""Chat completions from an OpenAI-compatible server."""

import os
from collections.abc import Callable, Iterator, Mapping
from multiprocessing.pool import ThreadPool
from typing import Any

from ...corpora import SpanrefError
from ...corpora.errors import QuotingError, log
from ...corpora.parsing.extras import optional_library
from ...corpora.parsing.logprobs import logprobs_in
from ...experiments.settings.models import Server
from ...experiments.settings.schema import Decoding
from ...experiments.settings.sections import as_list
from ...formats.json_family import object_schema
from ...formats.literals import read_literal
from ...scorers.endings import NO_CONTENT, ending, is_failure
from ..prompting.grammars import PROOF, PROOF_TOKENS, ended_by_text, is_in_force
from .base import Completion

Request = dict[str, Any]

# vLLM and llama.cpp would otherwise apply the model's own penalty, which punishes copying.
_NO_PENALTY = {"repetition_penalty": 1.0, "repeat_penalty": 1.0}
_GREEDY = {"temperature": 0, "frequency_penalty": 0, "presence_penalty": 0}
_PROBE = [{"role": "user", "content": "Say hello."}]


class RefusedError(QuotingError):
    """The server understood the request and will not do it."""


def by_grammar(grammar: str) -> Request:
    ended, stop = ended_by_text(grammar)
    # xgrammar refuses this directive, which makes vLLM hand the grammar to llguidance.
    return {"structured_outputs": {"grammar": f"%llguidance {{}}\n{ended}"}, "stop": [stop]}


def by_schema(schema: dict[str, Any] | None) -> Request:
    described = {"name": "answer", "schema": schema, "strict": True}
    return {"response_format": {"type": "json_schema", "json_schema": described}}


class ServerEngine:
    def __init__(self, server: Server, model: str, settings: Decoding) -> None:
        self._openai = optional_library("openai", "a model on a server", "server")
        self._url, self._model, self._settings = server.url, model, settings
        self._key_variable, self._key = server.key_variable, os.environ.get(server.key_variable, "")
        self._added, self._removed = server.add, server.remove
        changed = (*server.add, *server.remove)
        self.penalties = {name: value for name, value in _NO_PENALTY.items() if name not in changed}
        self._client = self._openai.OpenAI(
            base_url=server.url,
            api_key=self._key.strip() or "none",
            timeout=server.timeout,
            max_retries=server.retries,
        )

    def generate(
        self, requests: Mapping[int, Request], accepted: Callable[[int, Completion], Completion]
    ) -> Iterator[dict[int, Completion]]:
        """After a failure no more are sent, but those under way are still handed over."""
        failures: list[SpanrefError] = []

        def attempt(number: int) -> dict[int, Completion]:
            try:
                if not failures:
                    completion = self._ask(requests[number], self._settings.max_new_tokens)
                    return {number: accepted(number, completion)}
            except SpanrefError as error:
                failures.append(error)
            return {}

        # Its threads are daemons, so Ctrl-C does not wait for a server that hangs.
        with ThreadPool(self._settings.concurrency) as pool:
            yield from filter(None, pool.imap_unordered(attempt, requests))
        if failures:
            raise failures[0]

    def enforces_grammars(self) -> bool:
        self._probe({})  # So that a server that is down gets no advice on grammars.
        try:
            return is_in_force(lambda grammar: self._probe(by_grammar(grammar) if grammar else {}))
        except SpanrefError as error:
            raise SpanrefError(
                f"{error}, on a request with a grammar. vLLM keeps the first grammar backend "
                "that it uses, so start it with --structured-outputs-config.backend guidance."
            ) from None

    def enforces_schemas(self) -> bool:
        schema = object_schema({"proof": {"type": "string", "enum": [PROOF]}})
        return read_literal(self._probe(by_schema(schema))) == {"proof": PROOF}

    def close(self) -> None:
        self._client.close()

    def _probe(self, constraint: Request) -> str:
        try:
            return self._ask({"messages": _PROBE, **constraint}, PROOF_TOKENS).text
        except RefusedError:
            if not constraint:
                raise
            self._probe({})  # If this is refused too, the constraint was not the cause.
            return ""

    def _ask(self, request: Request, limit: int | None) -> Completion:
        try:
            response = self._with_penalties(request, limit)
        except self._openai.APIStatusError as error:
            raise self._refusal(error) from None
        except self._openai.APITimeoutError:
            raise SpanrefError(f"{self._url}: no answer in time; see `server.timeout`") from None
        except (self._openai.OpenAIError, ValueError) as error:
            kind = f"{self._url}: {type(error).__name__}"
            raise QuotingError(f"{self._url}: {self._said(error)}", kind) from None
        return self._completion(response)

    def _with_penalties(self, request: Request, limit: int | None) -> Any:
        """Sends all the fields that the server takes. Its error may also echo those."""
        fields = self.penalties
        singly = [{name: fields[name]} for name in fields if len(fields) > 1]
        for sent in (fields, *singly, {}):
            try:
                response = self._client.chat.completions.create(
                    model=self._model,
                    messages=request["messages"],
                    extra_body=sent | self._fields(request, limit),
                )
            except self._openai.APIStatusError as error:
                if not any(name in error.response.text for name in sent):
                    raise
                continue
            if refused := [name for name in self.penalties if name not in sent]:
                self.penalties = sent
                log.warning(
                    f"{self._url} refuses {' and '.join(refused)}, so it is asked without. If it "
                    "applies a repetition penalty of its own, that will hurt copying."
                )
            return response

    def _fields(self, request: Request, limit: int | None) -> Request:
        """OpenAI's reasoning models refuse `max_tokens`, and take the limit under another name."""
        named = "max_completion_tokens" if "max_tokens" in self._removed else "max_tokens"
        fields = _GREEDY | {named: limit} | self._added | request
        if "stop" in request and (own := self._added.get("stop")):
            fields["stop"] = [*request["stop"], *as_list(own)]
        return {k: value for k, value in fields.items() if k not in ("messages", *self._removed)}

    def _completion(self, response: Any) -> Completion:
        try:
            choice = response.choices[0]
            text, reason = choice.message.content, choice.finish_reason
            reason = "refusal" if choice.message.refusal else reason
        except (AttributeError, IndexError, TypeError):
            raise SpanrefError(f"{self._url}: its answer is no chat completion") from None
        tokens = getattr(response.usage, "completion_tokens", None)
        # Some servers write null for an answer that is only the end token.
        text = "" if text is None and tokens == 1 else text
        reason = ending(str(reason or "no finish reason"), has_content=isinstance(text, str))
        if reason != "length" and not is_failure(reason):
            reason = "stop"
        reasoning, reasoning_tokens = _reasoning(choice.message, response.usage)
        if reason == "length" and not text and (reasoning or reasoning_tokens):
            reason = NO_CONTENT  # The reasoning took every token.
        counts = tokens, getattr(response.usage, "prompt_tokens", None)
        answer = text if isinstance(text, str) else ""
        written = choice.model_dump(warnings=False).get("logprobs")
        logprobs = logprobs_in(written, answer, self._url)
        return Completion(answer, reason, *counts, reasoning, reasoning_tokens, logprobs)

    def _refusal(self, error: Any) -> SpanrefError:
        if error.status_code in (401, 403):
            cause = f"it refuses the key in {self._key_variable} ({error.status_code})"
            return SpanrefError(f"{self._url}: {cause}")
        kind = RefusedError if error.status_code in (400, 422) else QuotingError
        status = f"{self._url}: status {error.status_code}"
        discreet = f"{status}; its message may quote restricted text, and is left out"
        said = self._said(error.response.text)
        sent = self._fields({}, None).keys() - {"max_completion_tokens", *self._added}
        if kind is RefusedError and (named := sorted(n for n in sent if f"'{n}'" in said)):
            said += f" To leave out {named[0]}, list it under the server's `remove`"
        return kind(f"{status}: {said}", discreet)

    def _said(self, message: object) -> str:
        said = " ".join(str(message).split())
        return (said.replace(self._key.strip(), "[key]") if self._key.strip() else said)[:300]


def _reasoning(message: Any, usage: Any) -> tuple[str | None, int | None]:
    """Its text and its tokens, as far as the server gives them."""
    texts = (getattr(message, name, None) for name in ("reasoning_content", "reasoning"))
    details = getattr(usage, "completion_tokens_details", None)
    tokens = getattr(details, "reasoning_tokens", None)
    return next((text for text in texts if text and isinstance(text, str)), None), tokens or None
