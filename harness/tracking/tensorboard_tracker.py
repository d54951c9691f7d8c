"""A run in TensorBoard: a folder of events."""

import re
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from ..libraries import with_torch
from .callbacks import LogMetrics, begin, in_sections, integrations

_NAME_BYTES = 240


@contextmanager
def tensorboard_run(
    folder: Path, study: str, run: str, parameters: Mapping[str, str]
) -> Iterator[LogMetrics]:
    own_folder = _new_folder(folder / _file_name(study), _file_name(run))
    with closing(with_torch("torch.utils.tensorboard").SummaryWriter(str(own_folder))) as writer:
        callback = integrations().TensorBoardCallback(writer)
        # The callback stores parameters only as text. The writer's `add_hparams` would fix the
        # table's columns to those of one run; this way TensorBoard gathers them from all runs.
        _add_hparams(writer, "session_start_info", hparams=_as_values(parameters))
        status = "STATUS_FAILURE"
        try:
            yield in_sections(begin(callback, str(own_folder), run, parameters))
            status = "STATUS_SUCCESS"
        finally:
            _add_hparams(writer, "session_end_info", status=status)


def _as_values(parameters: Mapping[str, str]) -> dict[str, dict[str, str]]:
    return {name: {"string_value": value} for name, value in parameters.items()}


def _add_hparams(writer: Any, kind: str, **fields: Any) -> None:
    plugin = import_module("tensorboard.plugins.hparams.metadata")
    content = import_module("tensorboard.plugins.hparams.plugin_data_pb2").HParamsPluginData
    summary = import_module("tensorboard.compat.proto.summary_pb2").Summary()
    summary.value.add(
        tag=f"_hparams_/{kind}",
        metadata=plugin.create_summary_metadata(content(**{kind: fields})),
        tensor=plugin.NULL_TENSOR,
    )
    writer.file_writer.add_summary(summary)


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
