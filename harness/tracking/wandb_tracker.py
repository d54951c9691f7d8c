"""An offline run in Weights & Biases."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from ...corpora import SpanrefError
from .base import LogMetrics, environment, in_sections, variables_of

_PROJECT_LENGTH = 128
_STEP = "train/global_step"
# The console and the command line may hold text from a corpus.
_SETTINGS = {
    "mode": "offline",
    "console": "off",
    "silent": True,
    "save_code": False,
    "disable_code": True,
    "disable_git": True,
    "sagemaker_disable": True,
    "x_disable_meta": True,
    "x_disable_stats": True,
    "x_disable_machine_info": True,
    "x_save_requirements": False,
}


@contextmanager
def wandb_run(
    folder: Path, study: str, run: str, parameters: Mapping[str, str]
) -> Iterator[LogMetrics]:
    folder.mkdir(parents=True, exist_ok=True)
    # The user's variables could resume another run, or add files and notes to this one.
    settings = dict.fromkeys(variables_of("wandb")) | {
        "WANDB_ENTITY": os.getenv("WANDB_ENTITY"),
        "WANDB_MODE": "offline",
        "WANDB_ERROR_REPORTING": "false",
        # W&B adds `wandb`, which is the folder's name, to these two.
        "WANDB_DIR": str(folder.parent),
        "WANDB_CACHE_DIR": str(folder.parent),
        "WANDB_CONFIG_DIR": str(folder),
        "WANDB_DATA_DIR": str(folder),
    }
    with environment("wandb", settings):
        wandb = import_module("wandb")
        if wandb.run is not None:
            raise SpanrefError("another run is open in this process; end it with wandb.finish()")
        project = re.sub(r"[/\\#?%:]", "_", study)[:_PROJECT_LENGTH]
        exit_code = 1
        try:
            opened = wandb.init(project=project, name=run, settings=_SETTINGS)
            opened.config.update(dict(parameters))
            opened.define_metric("*", step_metric=_STEP)
            yield lambda step, metrics: opened.log(in_sections(metrics) | {_STEP: step})
            exit_code = 0
        finally:
            _end_session(wandb, exit_code)


def _end_session(wandb: Any, exit_code: int) -> None:
    """Also stops W&B's service, which would give our settings to a later run of the user's."""
    try:
        wandb.finish(exit_code)
    finally:
        # If the service has crashed, W&B keeps the run as open, and `teardown` exits the process.
        wandb.run = None
        with suppress(SystemExit):
            wandb.teardown()
