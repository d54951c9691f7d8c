"""The error for a user's mistake, and helpers that word its message."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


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
