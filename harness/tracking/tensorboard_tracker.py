"""A run in TensorBoard: a folder of events."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from .base import LogMetrics, in_sections

_NAME_BYTES = 240


@contextmanager
def tensorboard_run(
    folder: Path, study: str, run: str, parameters: Mapping[str, str]
) -> Iterator[LogMetrics]:
    own_folder = _new_folder(folder / _file_name(study), _file_name(run))
    files = import_module("tensorboard.summary.writer.event_file_writer")
    with closing(files.EventFileWriter(str(own_folder))) as writer:

        def log_metrics(step: int, metrics: Mapping[str, float]) -> None:
            for name, value in in_sections(metrics).items():
                _add(writer, step, tag=name, simple_value=value)
            writer.flush()

        values = {name: {"string_value": value} for name, value in parameters.items()}
        status = "STATUS_FAILURE"
        try:
            _add_hparams(writer, "session_start_info", hparams=values)
            yield log_metrics
            status = "STATUS_SUCCESS"
        finally:
            _add_hparams(writer, "session_end_info", status=status)


def _add(writer: Any, step: int, **value: Any) -> None:
    event = import_module("tensorboard.compat.proto.event_pb2").Event
    writer.add_event(event(wall_time=time.time(), step=step, summary={"value": [value]}))


def _add_hparams(writer: Any, kind: str, **fields: Any) -> None:
    """With no summary of the experiment, TensorBoard gathers its table's columns from all runs."""
    plugin = import_module("tensorboard.plugins.hparams.metadata")
    content = import_module("tensorboard.plugins.hparams.plugin_data_pb2").HParamsPluginData
    metadata = plugin.create_summary_metadata(content(**{kind: fields}))
    _add(writer, 0, tag=f"_hparams_/{kind}", metadata=metadata, tensor=plugin.NULL_TENSOR)


def _file_name(name: str) -> str:
    safe = re.sub(r"[^\w@=,+. -]|^\.|^$", "_", name)
    return safe.encode()[:_NAME_BYTES].decode(errors="ignore")


def _new_folder(parent: Path, name: str) -> Path:
    """TensorBoard would join two runs in one folder into one curve."""
    folder, number = parent / name, 1
    parent.mkdir(parents=True, exist_ok=True)
    while True:
        try:
            folder.mkdir()
            return folder
        except FileExistsError:
            number += 1
            folder = parent / f"{name} ({number})"
