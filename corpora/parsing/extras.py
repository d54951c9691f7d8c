"""Libraries that an install may lack, and the command that installs each."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from ..errors import QuotingError, SpanrefError


def require(purpose: str, libraries: Sequence[str], extra: str) -> None:
    if missing := [name for name in libraries if find_spec(name) is None]:
        raise SpanrefError(
            f"{purpose} needs {', '.join(missing)}. Install spanref with its {extra} extra: "
            f'pip install ".[{extra}]"'
        )


@contextmanager
def read_by_a_library(place: object, kind: str) -> Iterator[None]:
    """Turns a library's failure into a message. A damaged file brings errors of any type."""
    try:
        yield
    except SpanrefError:
        raise
    except Exception as error:
        message = f"{place}: it could not be read as {kind}"
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:300]
        raise QuotingError(f"{message} ({cause})", message) from None


def optional_library(name: str, purpose: str, extra: str) -> Any:
    require(purpose, [name.partition(".")[0]], extra)
    return import_module(name)
