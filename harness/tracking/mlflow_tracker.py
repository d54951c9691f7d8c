"""A run in MLflow: in a local store, or in the one that MLFLOW_TRACKING_URI names."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from filelock import FileLock

from .base import LogMetrics, environment

_SETTINGS = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true"}
# By MLflow's own defaults, a server that is down holds training up for minutes.
_DEFAULTS = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2", "MLFLOW_HTTP_REQUEST_TIMEOUT": "20"}


@contextmanager
def mlflow_run(
    folder: Path, study: str, run: str, parameters: Mapping[str, str]
) -> Iterator[LogMetrics]:
    folder.mkdir(parents=True, exist_ok=True)
    settings = _SETTINGS | {name: os.getenv(name, value) for name, value in _DEFAULTS.items()}
    if not os.getenv("MLFLOW_TRACKING_URI"):
        # Plain files, because SQLite is not safe for several machines on a shared folder.
        settings |= {"MLFLOW_TRACKING_URI": folder.as_uri(), "MLFLOW_ALLOW_FILE_STORE": "true"}
        # MLflow makes this once a process, and fails if a notebook has since deleted the folder.
        (folder / ".trash").mkdir(exist_ok=True)
    with environment("mlflow", settings):
        # A client, unlike MLflow's functions, leaves alone a run that a notebook has open.
        client = import_module("mlflow").MlflowClient()
        with FileLock(folder / ".lock"):
            found = client.get_experiment_by_name(study)
            experiment = found.experiment_id if found else client.create_experiment(study)
        key, status = client.create_run(experiment, run_name=run).info.run_id, "FAILED"

        def log_metrics(step: int, metrics: Mapping[str, float]) -> None:
            for name, value in metrics.items():
                client.log_metric(key, name, value, step=step, synchronous=True)

        try:
            for name, value in parameters.items():
                client.log_param(key, re.sub(r"[^\w. -]", "_", name), value, synchronous=True)
            yield log_metrics
            status = "FINISHED"
        finally:
            client.set_terminated(key, status)
