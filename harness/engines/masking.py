"""Grammars as masks on the logits, for the transformers engine."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from llguidance import LLMatcher
from llguidance.hf import from_tokenizer

from ...corpora import SpanrefError
from ...formats.forward import ForwardList, Grammar
from ..models.chat import Chat
from ..prompting.grammars import ended_by_tokens, first_line
from .following import Follower, Vocabulary


class Masks:
    def __init__(self, chat: Chat, vocabulary: int) -> None:
        self._chat, self._stop_ids, self._vocabulary = chat, chat.stop_ids, vocabulary
        size = max(vocabulary, len(chat.tokenizer))
        self._tokenizer = from_tokenizer(chat.tokenizer, size, chat.stop_ids)

    def start(self, grammar: Grammar) -> Any:
        if isinstance(grammar, ForwardList):
            return Follower(grammar, self._spelled)
        return LLMatcher(self._tokenizer, ended_by_tokens(grammar, self._stop_ids), log_level=0)

    def apply(self, logits: torch.Tensor, matchers: Sequence[Any], *, greedy: bool) -> torch.Tensor:
        if isinstance(matchers[0], Follower):
            return _followed(logits, matchers, greedy=greedy)
        rows = bytearray().join(matcher.compute_logit_bias() for matcher in matchers)
        if failed := next((matcher for matcher in matchers if matcher.is_error()), None):
            raise SpanrefError(f"llguidance failed: {first_line(failed.get_error())}")
        allowed = torch.frombuffer(rows, dtype=torch.uint8).view(len(matchers), -1)
        forbidden = allowed[:, : self._vocabulary].to(logits.device) == 0
        return logits.masked_fill(forbidden, -torch.inf)

    def advance(self, matchers: Sequence[Any], tokens: Sequence[int]) -> None:
        for matcher, token in zip(matchers, tokens, strict=True):
            if token not in self._stop_ids:
                matcher.consume_token(token)

    @cached_property
    def _spelled(self) -> Vocabulary:
        return Vocabulary(self._chat)


def _followed(logits: torch.Tensor, followers: Sequence[Follower], *, greedy: bool) -> torch.Tensor:
    """Under greedy decoding, a row whose best token is allowed needs no mask."""
    masked, best = logits.clone(), logits.argmax(-1).tolist()
    for row, follower in enumerate(followers):
        if not (greedy and follower.accepts(best[row])):
            allowed = follower.allowed()
            masked[row] = -torch.inf
            masked[row, allowed] = logits[row, allowed]
    return masked
