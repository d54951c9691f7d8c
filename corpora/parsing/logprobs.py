"""The log-probability of each token of an output, with its place in that output."""

import codecs
import math
from collections.abc import Callable, Sequence
from typing import Any

from rapidfuzz.distance import Levenshtein

from ..errors import SpanrefError

# Its start and end in the output, and its log-probability. Tokens that spell one character
# together have the same place, and the one that ends the output is empty.
Token = tuple[int, int, float]
Logprobs = Sequence[Token]

_DIGITS = 6
_IMPOSSIBLE = -9999.0  # OpenAI's stand-in for minus infinity, which JSON lacks.
_LEAST_LIKENESS = 0.8


def placed(pieces: Sequence[str], logprobs: Sequence[float], output: str) -> Logprobs | None:
    """`pieces` have the text that each token completes. None if that is not the output's."""
    if not (place := _places("".join(pieces), output)):
        return None
    tokens, start = [], sum(map(len, pieces))
    end = start
    for piece, logprob in zip(reversed(pieces), reversed(logprobs), strict=True):
        start, end = (start - len(piece), start) if piece else (start, end)
        first, last = place(start), place(end)
        if first < last or start == end:
            tokens.append((first, last, round(max(logprob, _IMPOSSIBLE), _DIGITS)))
    return tokens[::-1]


def from_place(tokens: Logprobs | None, at: int) -> Logprobs | None:
    """Those of the output that is left once its first characters are cut."""
    if tokens is None:
        return None
    return [(max(start - at, 0), end - at, own) for start, end, own in tokens if end > at]


def logprobs_in(written: Any, output: str | None, place: str) -> Logprobs | None:
    """From spanref's own list, or from what OpenAI's interfaces give. Other shapes give None."""
    match written:
        case {"content": list(items)}:
            return logprobs_in(items, output, place)
        case {"tokens": list(pieces), "token_logprobs": list(numbers)} if output:
            items = [{"token": a, "logprob": b} for a, b in zip(pieces, numbers, strict=False)]
            return logprobs_in(items, output, place)
        case [{"token": str(), "logprob": _}, *_] if output:
            return _of_a_server(written, output, place)
        case [[int(), int(), _], *_] if output is not None:
            return _as_stored(written, output, place)
    return None


def _of_a_server(items: Sequence[Any], output: str, place: str) -> Logprobs | None:
    decode = codecs.getincrementaldecoder("utf-8")("replace").decode
    try:
        spellings = (bytes(own.get("bytes") or own["token"].encode()) for own in items)
        pieces, numbers = [*map(decode, spellings)], [own["logprob"] for own in items]
    except (AttributeError, KeyError, TypeError, ValueError):
        raise SpanrefError(f"{place}: each of its `logprobs` needs a token and a logprob") from None
    return placed(pieces, [_logprob(number, place) for number in numbers], output)


def _as_stored(items: Sequence[Any], output: str, place: str) -> Logprobs:
    tokens: list[Token] = []
    for item in items:
        before = tokens[-1] if tokens else (0, 0)
        match item:
            case [int(start), int(end), number] if (
                before[0] <= start <= end <= len(output) and before[1] <= end
            ):
                tokens.append((start, end, _logprob(number, place)))
            case _:
                raise SpanrefError(
                    f"{place}: each of its `logprobs` is a start and an end in the output, in "
                    "order, and a log-probability"
                )
    return tokens


def _logprob(number: Any, place: str) -> float:
    if type(number) not in (int, float) or math.isnan(number) or round(number, 3) > 0:
        raise SpanrefError(f"{place}: a log-probability must be a number, and at most 0")
    return min(number, 0.0)


def _places(spelled: str, output: str) -> Callable[[int], int] | None:
    """From an offset in the tokens' text to one in the output.

    A server's tokens may include its reasoning and its stop text, and may spell a little otherwise.
    """
    if (at := spelled.rfind(output)) >= 0:
        return lambda offset: min(max(offset - at, 0), len(output))
    places, same = [len(output)] * (len(spelled) + 1), 0
    for kind, first, last, start, end in Levenshtein.opcodes(spelled, output).as_list():
        places[first:last] = (min(start + step, end) for step in range(last - first))
        same += (kind == "equal") * (last - first)
    return places.__getitem__ if same >= _LEAST_LIKENESS * len(output) else None
