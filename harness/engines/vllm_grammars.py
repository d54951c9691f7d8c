"""Our grammars in the form that vLLM's guidance backend follows to their end.

That backend takes the tokenizer's EOS only where a grammar is complete, and never as a token that
the grammar names.
"""

from collections.abc import Collection
from typing import Any

from ..prompting.grammars import any_token, ended_by_tokens


class VllmGrammars:
    """The grammars for one tokenizer, and the tokens at which their requests must stop."""

    def __init__(self, tokenizer: Any, stop_ids: Collection[int]) -> None:
        self._eos = tokenizer.eos_token_id
        special = (n for n, token in tokenizer.added_tokens_decoder.items() if token.special)
        # A finished copy can only end, so any token can say that it has.
        self._copy_ends = [n for n in (*stop_ids, *special) if n != self._eos][:1]
        self.stop_ids = sorted({*stop_ids, *self._copy_ends})

    def whole(self, grammar: str) -> str:
        return ended_by_tokens(grammar, self._copy_ends)

    def one_token(self, allowed: Collection[int]) -> str:
        others = [token for token in allowed if token != self._eos]
        if not others:
            return 'start: ""'
        return f"start: {any_token(others)}{'?' if self._eos in allowed else ''}"
