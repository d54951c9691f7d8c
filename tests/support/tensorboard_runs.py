"""Reading back what TensorBoard stored. Import it after skipping where tensorboard is absent."""

from types import SimpleNamespace

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import api_pb2, metadata


def tensorboard_runs(folder):
    """The runs under `folder`, by their paths within it.

    Each has `parameters`, `metrics` (a list of step and value for each name) and `failed`, which
    is None for a run that was never closed. Values are stored in single precision.
    """
    folders = sorted({path.parent for path in folder.rglob("events.out.tfevents.*")})
    return {run.relative_to(folder).as_posix(): _read(run) for run in folders}


def _read(folder):
    events = EventAccumulator(str(folder)).Reload()
    session = events.PluginTagToContent(metadata.PLUGIN_NAME)
    start = metadata.parse_session_start_info_plugin_data(session[metadata.SESSION_START_INFO_TAG])
    failed = None
    if end := session.get(metadata.SESSION_END_INFO_TAG):
        failed = metadata.parse_session_end_info_plugin_data(end).status == api_pb2.STATUS_FAILURE
    return SimpleNamespace(
        parameters={name: value.string_value for name, value in start.hparams.items()},
        metrics={
            name: [(point.step, point.value) for point in events.Scalars(name)]
            for name in events.Tags()["scalars"]
        },
        failed=failed,
    )
