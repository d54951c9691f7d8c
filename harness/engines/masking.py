"""Grammars as masks on the logits, for the transformers engine."""

from collections.abc import Sequence
from typing import Any

import torch
from llguidance import LLMatcher
from llguidance.hf import from_tokenizer

from ...corpora import SpanrefError
from ..models.chat import Chat
from ..prompting.grammars import first_line, with_ending


class Masks:
    def __init__(self, chat: Chat, vocabulary: int) -> None:
        self._stop_ids, self._vocabulary = chat.stop_ids, vocabulary
        size = max(vocabulary, len(chat.tokenizer))
        self._tokenizer = from_tokenizer(chat.tokenizer, size, chat.stop_ids)

    def start(self, grammar: str) -> Any:
        return LLMatcher(self._tokenizer, with_ending(grammar, self._stop_ids), log_level=0)

    def apply(self, logits: torch.Tensor, matchers: Sequence[Any]) -> torch.Tensor:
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
