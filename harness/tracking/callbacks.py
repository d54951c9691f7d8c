"""Driving one of transformers' tracking callbacks without a Trainer."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from ..libraries import with_torch

# Hears a step, and the metrics at that step.
LogMetrics = Callable[[int, Mapping[str, float]], None]


def integrations() -> Any:
    return with_torch("transformers.integrations.integration_utils")


def begin(callback: Any, folder: str, run: str, parameters: Mapping[str, str]) -> LogMetrics:
    """The callback is given no model and no real arguments, so it can store only these."""
    arguments = SimpleNamespace(
        run_name=run,
        output_dir=folder,
        to_dict=lambda: dict(parameters),
        to_json_string=lambda: json.dumps(dict(parameters), ensure_ascii=False),
    )
    state = with_torch("transformers").TrainerState()
    callback.on_train_begin(arguments, state, None)

    def log_metrics(step: int, metrics: Mapping[str, float]) -> None:
        state.global_step = step
        callback.on_log(arguments, state, None, logs=metrics)

    return log_metrics


def in_sections(log_metrics: LogMetrics) -> LogMetrics:
    """For the callbacks that file a metric under `train/` unless its name starts with `eval_`."""

    def log_in_sections(step: int, metrics: Mapping[str, float]) -> None:
        renamed = {
            name if name == "loss" else f"eval_{name}": value for name, value in metrics.items()
        }
        log_metrics(step, renamed)

    return log_in_sections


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
