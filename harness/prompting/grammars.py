"""Making sure that a constraint held. Engines have been known to drop one without a word."""

import random
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from ...corpora import SpanrefError
from ...formats.grammar import literal, one_lexeme
from ..libraries import optional_library

PROOF = "qx7-zv"
PROOF_TOKENS = 32
PROOF_GRAMMAR = one_lexeme(literal(PROOF))


def with_ending(grammar: str, stop_ids: Sequence[int] | None) -> str:
    """Defines the rule `end_of_turn`.

    Completing a copy's grammar takes a step for each character, which llguidance refuses beyond
    2,000. Decoding stops at the token, so the rule after it never has to complete.
    """
    ending = f'<[{",".join(map(str, stop_ids))}]> "x"' if stop_ids else '""'
    return f"{grammar}\nend_of_turn: {ending}"


def is_in_force(ask: Callable[[str | None], str]) -> bool:
    """`ask` sends one request under a grammar, or under none. Only the first may give the proof."""
    return ask(PROOF_GRAMMAR) == PROOF and ask(None) != PROOF


def conforms(grammar: str, output: str, *, finished: bool = True) -> bool:
    """Whether the grammar allows `output`: whole, or as a beginning if it is not `finished`."""
    matcher = _matcher(grammar)
    # The limit may have cut a character in two.
    written = (output if finished else output.rstrip("\ufffd")).encode(errors="replace")
    if not matcher.consume_tokens(list(written)):
        return False
    return not finished or bool(matcher.compute_logit_bias()[_bytewise().eos_token])


def random_output(grammar: str, chance: random.Random, favoured: str) -> str | None:
    """An output that the grammar allows, or None if the walk does not end soon."""
    matcher, written = _matcher(grammar), bytearray()
    for _ in range(2000):
        mask = matcher.compute_logit_bias()
        options = [byte for byte in range(255) if mask[byte]]
        if mask[_bytewise().eos_token] and (not options or chance.random() < 0.1):
            if matcher.is_error():
                raise SpanrefError(f"llguidance failed: {first_line(matcher.get_error())}")
            return written.decode()
        [byte] = chance.choices(options, [20 if chr(b) in favoured else 1 for b in options])
        matcher.consume_token(byte)
        written.append(byte)
    return None


def _matcher(grammar: str) -> Any:
    tokenizer = _bytewise()
    ended = with_ending(grammar, [tokenizer.eos_token])
    matcher = _llguidance().LLMatcher(tokenizer, ended, log_level=0)
    if matcher.is_error():
        raise SpanrefError(f"llguidance refuses the grammar: {first_line(matcher.get_error())}")
    return matcher


def first_line(error: str) -> str:
    """The rest of llguidance's message quotes the text, which may be restricted."""
    return error.strip().partition("\n")[0][:120]


@cache
def _llguidance() -> Any:
    return optional_library("llguidance", "constrained decoding", "train")


@cache
def _bytewise() -> Any:
    return _llguidance().LLTokenizer("byte")
