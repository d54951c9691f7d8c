"""The error for a user's mistake, the log for notices, and helpers that word both."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from pydantic_core import ValidationError

log = logging.getLogger("spanref")


class SpanrefError(ValueError):
    """Bad input or a missing requirement. The message names the cause and the place."""


class QuotingError(SpanrefError):
    """An error that quotes a corpus. `discreet` says the same without the quotation."""

    def __init__(self, message: str, discreet: str = "") -> None:
        super().__init__(message)
        self.discreet = discreet


@contextmanager
def discreetly(*, restricted: bool) -> Iterator[None]:
    """Keeps the text of a restricted corpus out of the errors raised inside."""
    try:
        yield
    except QuotingError as error:
        if not restricted:
            raise
        raise SpanrefError(error.discreet) from None


@contextmanager
def prefixed(place: str) -> Iterator[None]:
    """Says where the errors raised inside happened. One that quotes a corpus stays marked."""
    try:
        yield
    except QuotingError as error:
        raise QuotingError(f"{place}: {error}", f"{place}: {error.discreet}") from None
    except SpanrefError as error:
        raise SpanrefError(f"{place}: {error}") from None


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    names = sorted(known)
    near = get_close_matches(name, names, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    return f"unknown {kind} {name!r}.{hint} Choose from: {', '.join(names)}"


def listing(names: Iterable[str], most: int = 10) -> str:
    names = list(names)
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def first_fault(error: ValidationError) -> tuple[list[str | int], str]:
    """The keys that lead to the first thing wrong, and what it is. No value is quoted."""
    fault = error.errors()[0]
    keys = [key for key in fault["loc"] if key != "[key]"]
    # A whole section is blamed for a key that it lacks or should not have.
    keys += [named] if (named := fault.get("ctx", {}).get("key")) else []
    message = fault["msg"].removeprefix("Value error, ")
    return keys, "this key is required" if fault["type"] == "missing" else message


def at_keys(keys: Iterable[str | int], message: str) -> str:
    path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys)
    return f"{path.removeprefix('.')}: {message}" if path else message


@contextmanager
def validating(place: object = "") -> Iterator[None]:
    """Turns pydantic's error into ours, after the `place` whose content was being checked."""
    try:
        yield
    except ValidationError as error:
        fault = at_keys(*first_fault(error))
        raise SpanrefError(f"{place}: {fault}" if place else fault) from None
