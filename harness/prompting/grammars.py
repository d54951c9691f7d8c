"""Making sure that a constraint held. Engines have been known to drop one without a word."""

import random
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

from ...corpora import SpanrefError
from ...corpora.parsing.extras import optional_library
from ...formats.copy_grammar import Markers, copy_grammar
from ...formats.forward import ForwardList, Grammar
from ...formats.grammar import literal

PROOF = "qx7-zv"
PROOF_TOKENS = 32
# A copy, because its ending is what engines are likeliest to get wrong.
PROOF_GRAMMAR = copy_grammar(PROOF, Markers({}))
_LONGEST_WALK = 2000
# It leaves a choice, because llguidance reads ahead through all that is forced.
_NEVER_REACHED = "/[xy]{2}/"


def ended_by_tokens(grammar: str, stop_ids: Sequence[int]) -> str:
    """The grammar with its rule `end_of_turn`, for an engine that stops at these tokens.

    Completing a copy's grammar takes a step for each character, which llguidance refuses beyond
    2,000. Decoding stops at the token, so the rule after it never has to complete.
    """
    ending = f"{any_token(stop_ids)} {_NEVER_REACHED}" if stop_ids else '""'
    return f"{grammar}\nend_of_turn: {ending}"


def ended_by_text(grammar: str) -> tuple[str, str]:
    """The same for a server, whose tokens are unknown, and the text at which it must stop."""
    unused = (c for c in "\x04\x05\x06\x07" if literal(c)[1:-1] not in grammar)
    stop = next(unused, "\uffff")
    # vLLM writes on for a few steps before it sees the text.
    return f"{grammar}\nend_of_turn: {literal(stop * 64)} {_NEVER_REACHED}", stop


def any_token(ids: Iterable[int]) -> str:
    return f"<[{','.join(map(str, ids))}]>"


def is_in_force(ask: Callable[[str | None], str]) -> bool:
    """`ask` sends one request under a grammar, or under none. Only the first may give the proof."""
    return ask(PROOF_GRAMMAR) == PROOF and ask(None) != PROOF


def conforms(grammar: Grammar, output: str, *, finished: bool = True) -> bool:
    """Whether the grammar allows `output`: whole, or as a beginning if it is not `finished`."""
    # The limit may have cut a character in two.
    written = (output if finished else output.rstrip("\ufffd")).encode(errors="replace")
    if isinstance(grammar, ForwardList):
        progress = grammar.start().after(written)
        return progress is not None and (progress.may_end or not finished)
    matcher = _matcher(grammar)
    if not matcher.consume_tokens(list(written)):
        return False
    return not finished or bool(matcher.compute_logit_bias()[_bytewise().eos_token])


def random_output(grammar: Grammar, chance: random.Random, favoured: str) -> str | None:
    """An output that the grammar allows, or None if the walk does not end soon."""
    if isinstance(grammar, ForwardList):
        return _random_list(grammar, chance, favoured)
    matcher, written = _matcher(grammar), bytearray()
    for _ in range(_LONGEST_WALK):
        mask = matcher.compute_logit_bias()
        options = [byte for byte in range(255) if mask[byte]]
        if mask[_bytewise().eos_token] and (not options or chance.random() < 0.1):
            if matcher.is_error():
                raise SpanrefError(f"llguidance failed: {first_line(matcher.get_error())}")
            return written.decode()
        byte = _drawn(options, chance, favoured)
        matcher.consume_token(byte)
        written.append(byte)
    return None


def _random_list(shape: ForwardList, chance: random.Random, favoured: str) -> str | None:
    progress, written = shape.start(), bytearray()
    for _ in range(_LONGEST_WALK):
        steps = {byte: progress.after(bytes([byte])) for byte in sorted(progress.next_bytes())}
        options = {byte: further for byte, further in steps.items() if further}
        if progress.may_end and (not options or chance.random() < 0.1):
            return written.decode()
        written.append(_drawn(list(options), chance, favoured))
        progress = options[written[-1]]
    return None


def _drawn(options: Sequence[int], chance: random.Random, favoured: str) -> int:
    return chance.choices(options, [20 if chr(byte) in favoured else 1 for byte in options])[0]


def _matcher(grammar: str) -> Any:
    tokenizer = _bytewise()
    ended = ended_by_tokens(grammar, [tokenizer.eos_token])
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
