"""One run in each of the chosen trackers, none of which can stop the work that it watches."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

from ...corpora import SpanrefError
from ...corpora.errors import log, unknown
from ...corpora.parsing.extras import require
from ...experiments.design.axes import INAPPLICABLE
from ...experiments.design.conditions import Condition, axes_among, label
from .base import LogMetrics
from .mlflow_tracker import mlflow_run
from .tensorboard_tracker import tensorboard_run
from .wandb_tracker import wandb_run

# Each is named as its library is imported.
_TRACKERS = {"tensorboard": tensorboard_run, "mlflow": mlflow_run, "wandb": wandb_run}


def check_trackers(names: Sequence[str]) -> None:
    for name in names:
        if name not in _TRACKERS:
            raise SpanrefError(unknown("tracker", name, _TRACKERS))
    require("tracking", names, "tracking")


def described(at: Condition, seeds: Mapping[str, int | None]) -> tuple[str, str, dict[str, str]]:
    """The study, name and parameters of a tracker's run."""
    known = {kind: str(seed) for kind, seed in seeds.items() if seed is not None}
    name = " ".join([label(at, axes_among([at], ["study"])), *map(" ".join, known.items())])
    return at.study, name, {axis: at[axis] for axis in at if at[axis] != INAPPLICABLE} | known


@contextmanager
def tracking(
    names: Sequence[str], folder: Path, study: str, run: str, parameters: Mapping[str, str]
) -> Iterator[LogMetrics]:
    """Start a new run in each tracker, and yield a function that logs metrics at a step."""
    check_trackers(names)
    with ExitStack() as stack:
        guards = []
        for name in dict.fromkeys(names):
            tracker = _TRACKERS[name](folder.absolute() / name, study, run, parameters)
            guards.append(stack.enter_context(_Guard(name, tracker)))

        def log_metrics(step: int, metrics: Mapping[str, float]) -> None:
            for guard in guards:
                guard.log_metrics(step, metrics)

        yield log_metrics


class _Guard:
    """Turns a tracker's first error into a warning, and then sends it nothing more."""

    def __init__(self, name: str, tracker: AbstractContextManager[LogMetrics]) -> None:
        self._name, self._tracker = name, tracker
        self._open = ExitStack()
        self._failed = False

    def __enter__(self) -> Self:
        with self._warning_of_errors():
            self._log_metrics = self._open.enter_context(self._tracker)
        return self

    def log_metrics(self, step: int, metrics: Mapping[str, float]) -> None:
        if self._failed:
            return
        # An error passes through the tracker, which closes its run as failed.
        with self._warning_of_errors(), self._open as closing:
            # A tracker would store a string as text.
            self._log_metrics(step, {name: float(value) for name, value in metrics.items()})
            self._open = closing.pop_all()

    def __exit__(self, *exception: Any) -> None:
        with self._warning_of_errors():
            self._open.__exit__(*exception)

    @contextmanager
    def _warning_of_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._failed = True
            log.warning(f"tracking with {self._name} failed, and the work goes on: {error}")
