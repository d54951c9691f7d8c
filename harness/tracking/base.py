"""What the trackers share."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

# Hears a step, and the metrics at that step.
LogMetrics = Callable[[int, Mapping[str, float]], None]


def in_sections(metrics: Mapping[str, float]) -> dict[str, float]:
    """Under the names that transformers would give them."""
    return {f"{'train' if name == 'loss' else 'eval'}/{name}": v for name, v in metrics.items()}


@contextmanager
def environment(library: str, settings: Mapping[str, str | None]) -> Iterator[None]:
    """Set variables, or unset those that are None, and afterwards restore all that name `library`.

    The trackers set variables of their own. What training sets meanwhile has to stay.
    """
    before = variables_of(library)
    try:
        _update_environment(settings)
        yield
    finally:
        _update_environment(dict.fromkeys(variables_of(library)) | before)


def variables_of(library: str) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if library.upper() in name}


def _update_environment(settings: Mapping[str, str | None]) -> None:
    for name, value in settings.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
