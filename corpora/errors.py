"""The error for a user's mistake, and helpers that word its message."""

from collections.abc import Iterable
from difflib import get_close_matches


class SpanrefError(ValueError):
    """Bad input or a missing requirement. The message names the cause and the place."""


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    names = sorted(known)
    near = get_close_matches(name, names, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    return f"unknown {kind} {name!r}.{hint} Choose from: {', '.join(names)}"


def listing(names: Iterable[str], most: int = 10) -> str:
    names = list(names)
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
