"""Reading settings as a store has them.

They were checked when the study ran. Their files and plug-ins may be on no machine now, so only
their types are checked again.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

_STORED = ContextVar("stored", default=False)


@contextmanager
def as_stored() -> Iterator[None]:
    token = _STORED.set(True)
    try:
        yield
    finally:
        _STORED.reset(token)


def is_stored() -> bool:
    return _STORED.get()


def unless_stored(validator: F) -> F:
    """Makes a validator pass a stored value on as it is."""

    @wraps(validator)
    def validate(value: Any, *info: Any) -> Any:
        return value if is_stored() else validator(value, *info)

    return cast(F, validate)
