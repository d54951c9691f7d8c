"""The values that would extend a factor's range."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ...corpora.errors import SpanrefError
from ..design.factors import as_number, factor_value


def values_beyond(
    key: str, changes: Mapping[str, Mapping[str, Any]], validate: Callable[[Any], object]
) -> dict[str, str]:
    """The next `below` and `above`, where the study allows them.

    There is none if other settings move with each value, since theirs cannot be guessed.
    """
    numbers = sorted(number for value in changes if (number := as_number(value)) is not None)
    if len(numbers) < 2 or any(len(own) > 1 for own in changes.values()):
        return {}
    found = {}
    for end, outwards in (("below", numbers[::-1]), ("above", numbers)):
        if (value := factor_value(_next(outwards))) not in changes:
            with suppress(SpanrefError):
                validate({key: value})
                found[end] = value
    return found


def _next(numbers: Sequence[float]) -> float:
    """Even steps go on evenly, and any others by their last ratio."""
    before, last = numbers[-2:]
    is_even = len(numbers) > 2 and math.isclose(last - before, before - numbers[-3])
    found = 2 * last - before if is_even or not before else last * last / before
    return round(found) if all(own.is_integer() for own in numbers) else float(f"{found:.2g}")
