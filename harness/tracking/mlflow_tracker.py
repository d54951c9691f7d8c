"""A run in MLflow: in a local store, or in the one that MLFLOW_TRACKING_URI names."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from filelock import FileLock

from .callbacks import LogMetrics, begin, environment, integrations

_SETTINGS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "HF_MLFLOW_LOG_ARTIFACTS": None,
    # These would send the metrics to another run.
    "MLFLOW_RUN_ID": None,
    "MLFLOW_NESTED_RUN": None,
}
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
        callback = integrations().MLflowCallback()
        mlflow = import_module("mlflow")
        with FileLock(folder / ".lock"):
            experiment = _experiment_id(mlflow.MlflowClient(), study)
        # The callback cannot fail a run, and would write into one that a notebook has open.
        with mlflow.start_run(experiment_id=experiment, run_name=run, nested=True):
            # It also logs from a thread, which hides errors and takes a second to stop.
            named = {_parameter_name(name): value for name, value in parameters.items()}
            mlflow.log_params(named, synchronous=True)
            log_metrics = begin(callback, str(folder), run, {})
            callback._async_log = False
            yield log_metrics


def _experiment_id(client: Any, study: str) -> str:
    found = client.get_experiment_by_name(study)
    return found.experiment_id if found else client.create_experiment(study)


def _parameter_name(name: str) -> str:
    return re.sub(r"[^\w. -]", "_", name)
