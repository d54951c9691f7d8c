import json
import os
import random
import shutil
import struct
import subprocess
import sys
from itertools import repeat
from pkgutil import resolve_name
from types import SimpleNamespace

import numpy as np
import pytest
from spanref.corpora import SpanrefError
from spanref.harness.tracking import check_trackers, tracking
from support.needs import skip_if_fast

PARAMETERS = {"training.learning_rate": "0.0002", "tasks.*.window": "512", "format": "xml"}
RUN = "síntomas/tiny@seed=1, rank=8"
# What each is called through, as a run begins and as it is sent metrics.
CALLS = {
    "tensorboard": {
        "begin": "spanref.harness.tracking.tensorboard_tracker._add_hparams",
        "log": "spanref.harness.tracking.tensorboard_tracker.in_sections",
    },
    "mlflow": {"begin": "mlflow.MlflowClient.log_param", "log": "mlflow.MlflowClient.log_metric"},
    "wandb": {"begin": "wandb.Run.define_metric", "log": "wandb.Run.log"},
}


def read_tensorboard(folder):
    from support.tensorboard_runs import tensorboard_runs

    return [
        SimpleNamespace(study=path.split("/")[0], name=path.split("/")[1], **vars(run))
        for path, run in tensorboard_runs(folder).items()
    ]


def read_mlflow(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
        client = sys.modules["mlflow"].MlflowClient(folder.as_uri())

        def history(run, name):
            points = client.get_metric_history(run.info.run_id, name)
            return [(point.step, point.value) for point in points]

        return [
            SimpleNamespace(
                study=experiment.name,
                name=run.info.run_name,
                parameters=run.data.params,
                metrics={name: history(run, name) for name in run.data.metrics},
                failed={"FAILED": True, "FINISHED": False}[run.info.status],
            )
            for experiment in client.search_experiments()
            for run in client.search_runs([experiment.experiment_id])
        ]


def wandb_records(path):
    """A short log is a header, then records that each have a checksum, a length and a type."""
    from wandb.proto.wandb_internal_pb2 import Record

    rest = path.read_bytes()[7:]
    while rest:
        _, length, _ = struct.unpack("<IHB", rest[:7])
        yield Record.FromString(rest[7 : 7 + length])
        rest = rest[7 + length :]


def read_wandb(folder):
    def values(items):
        return {item.key or item.nested_key[0]: json.loads(item.value_json) for item in items}

    runs = []
    for path in folder.glob("offline-run-*/*.wandb"):
        run = SimpleNamespace(parameters={}, metrics={}, failed=None)
        for record in wandb_records(path):
            match record.WhichOneof("record_type"):
                case "run":
                    run.study, run.name = record.run.project, record.run.display_name
                case "config":
                    run.parameters |= values(record.config.update)
                case "history":
                    row = values(record.history.item)
                    step = row.pop("train/global_step")
                    for name in (name for name in row if not name.startswith("_")):
                        run.metrics.setdefault(name, []).append((step, row[name]))
                case "exit":
                    run.failed = record.exit.exit_code != 0
        run.parameters.pop("_wandb", None)
        runs.append(run)
    return runs


READERS = {"tensorboard": read_tensorboard, "mlflow": read_mlflow, "wandb": read_wandb}


@pytest.fixture(params=list(READERS))
def tracker(request, tmp_path, monkeypatch):
    skip_if_fast("it needs a tracker")
    name, folder = request.param, tmp_path / "tracking"
    for place in ("home", "work"):
        (tmp_path / place).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    pytest.importorskip(name)
    return SimpleNamespace(
        name=name,
        folder=folder,
        start=lambda run=RUN, study="study": tracking([name], folder, study, run, PARAMETERS),
        runs=lambda: READERS[name](folder / name),
    )


def only(name):
    return pytest.mark.parametrize("tracker", [name], indirect=True)


def warnings(caplog):
    return [record.getMessage() for record in caplog.records if record.name == "spanref"]


def test_without_names_nothing_is_imported_or_written(tmp_path):
    script = f"""
import pathlib, sys
from spanref.harness.tracking import tracking
with tracking([], pathlib.Path({str(tmp_path / "tracking")!r}), "study", "run", {{}}) as log:
    log(1, {{"loss": 1.0}})
print(sorted({{"torch", "transformers", "tensorboard", "mlflow", "wandb"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
    assert not list(tmp_path.iterdir())


def test_a_missing_library_is_named_with_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "wandb", None)
    with pytest.raises(SpanrefError, match=r"needs wandb.*its tracking extra"):
        check_trackers(["wandb"])


def test_an_unknown_tracker_is_refused():
    with pytest.raises(SpanrefError, match="Did you mean 'mlflow'"):
        check_trackers(["mlfow"])


def test_parameters_and_metrics_are_stored_and_nothing_else(tracker, caplog, capfd):
    with tracker.start() as log:
        print("tos seca")
        log(1, {"loss": 2.0})
        log(2, {"loss": np.float32(1.5)})
        log(2, {"development_loss": 1.75, "f1": 0.5})
    (run,) = tracker.runs()
    parameters, names = PARAMETERS, ["train/loss", "eval/development_loss", "eval/f1"]
    if tracker.name == "mlflow":
        parameters = {name.replace("*", "_"): value for name, value in PARAMETERS.items()}
        names = ["loss", "development_loss", "f1"]
    assert run.parameters == parameters
    curves = [[(1, 2.0), (2, 1.5)], [(2, 1.75)], [(2, 0.5)]]
    assert run.metrics == dict(zip(names, curves, strict=True))
    assert (run.study, run.failed) == ("study", False)
    assert run.name == (RUN.replace("/", "_") if tracker.name == "tensorboard" else RUN)
    files = [path for path in tracker.folder.rglob("*") if path.is_file()]
    assert not any(b"tos seca" in path.read_bytes() for path in files)
    assert not warnings(caplog)
    assert capfd.readouterr().out == "tos seca\n"


def test_runs_stay_apart_and_inside_the_folder_whatever_their_names(tracker, tmp_path):
    names = ["..", "..", "../../../outside", str(tmp_path / "outside"), "é" * 300]
    for step, name in enumerate(names):
        with tracker.start(name, study="../a: 100%") as log:
            log(step, {"f1": 0.5})
    curves = sorted(curve for run in tracker.runs() for curve in run.metrics.values())
    assert curves == [[(step, 0.5)] for step in range(len(names))]
    inside = tracker.folder / tracker.name
    outside = {path.name for path in tmp_path.rglob("*") if not path.is_relative_to(inside)}
    assert outside == {"home", "work", "tracking"}


def test_the_users_variables_are_overruled_and_put_back(tracker, monkeypatch, tmp_path):
    for name, value in {
        "MLFLOW_RUN_ID": "another",
        "MLFLOW_EXPERIMENT_NAME": "another",
        "TENSORBOARD_LOGGING_DIR": str(tmp_path / "home"),
        "WANDB_DIR": str(tmp_path / "home"),
        "WANDB_LOG_MODEL": "end",
        "WANDB_MODE": "disabled",
        "WANDB_PROJECT": "another",
        "SET_BY_TRAINING": "no",
    }.items():
        monkeypatch.setenv(name, value)
    before, random_state = dict(os.environ), random.getstate()
    with tracker.start() as log:
        os.environ["SET_BY_TRAINING"] = "yes"
        log(1, {"loss": 1.0})
    assert dict(os.environ) == before | {"SET_BY_TRAINING": "yes"}
    assert random.getstate() == random_state
    assert [(run.study, run.failed) for run in tracker.runs()] == [("study", False)]
    assert not list((tmp_path / "home").iterdir())


@pytest.mark.parametrize("error", [SpanrefError, KeyboardInterrupt])
def test_an_exception_passes_through_and_fails_the_run(tracker, error, caplog):
    with pytest.raises(error, match="diverged"), tracker.start() as log:
        log(1, {"loss": 1.0})
        raise error("diverged")
    (run,) = tracker.runs()
    assert (run.failed, list(run.metrics.values())) == (True, [[(1, 1.0)]])
    assert not warnings(caplog)


@pytest.mark.parametrize("event", ["begin", "log"])
def test_a_failing_tracker_warns_once_and_the_next_run_works(tracker, event, caplog):
    def fail_at_first(*args, **kwargs):
        real(*args, **kwargs)
        if next(failures, None):
            raise OSError("disk full")

    # TensorBoard's run is ended by the call that begins it.
    real = resolve_name(target := CALLS[tracker.name][event])
    failures = iter([True]) if event == "begin" else repeat(True)

    before = dict(os.environ)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(target, fail_at_first)
        with tracker.start("first") as log:
            log(1, {"loss": 1.0})
            log(2, {"loss": 1.0})
    assert dict(os.environ) == before
    with tracker.start("second") as log:
        log(1, {"loss": 1.0})
    (warning,) = warnings(caplog)
    assert tracker.name in warning and "disk full" in warning
    assert {run.name: run.failed for run in tracker.runs()} == {"first": True, "second": False}


def test_a_folder_that_cannot_be_made_gives_one_warning(tracker, caplog):
    tracker.folder.touch()
    with tracker.start() as log:
        log(1, {"loss": 1.0})
    assert len(warnings(caplog)) == 1


def test_text_is_never_stored_as_a_metric(tracker):
    with tracker.start() as log:
        log(1, {"loss": "tos seca"})
    files = [path for path in tracker.folder.rglob("*") if path.is_file()]
    assert files and not any(b"tos seca" in path.read_bytes() for path in files)


def test_a_deleted_folder_is_made_again(tracker):
    with tracker.start("first"):
        pass
    shutil.rmtree(tracker.folder)
    with tracker.start("second"):
        pass
    assert [run.name for run in tracker.runs()] == ["second"]


@only("tensorboard")
def test_one_failing_tracker_leaves_the_others_at_work(tracker, caplog):
    pytest.importorskip("wandb")
    tracker.folder.mkdir()
    (tracker.folder / "wandb").touch()
    with tracking(["wandb", "tensorboard"], tracker.folder, "study", RUN, PARAMETERS) as log:
        log(1, {"loss": 1.0})
    assert [run.metrics for run in tracker.runs()] == [{"train/loss": [(1, 1.0)]}]
    assert len(warnings(caplog)) == 1


@only("mlflow")
def test_mlflow_uses_the_users_store_and_leaves_their_run_alone(tracker, tmp_path, monkeypatch):
    import mlflow

    monkeypatch.setenv("MLFLOW_TRACKING_URI", (tmp_path / "own").as_uri())
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    with mlflow.start_run(run_name="notebook"):
        with tracker.start() as log:
            log(1, {"loss": 1.0})
        assert mlflow.active_run().info.run_name == "notebook"
    stored = {run.name: run.metrics for run in read_mlflow(tmp_path / "own")}
    assert stored == {"notebook": {}, RUN: {"loss": [(1, 1.0)]}}
    assert not tracker.runs()


@only("wandb")
def test_wandb_keeps_no_files_console_or_facts_of_the_machine(tracker):
    with tracker.start() as log:
        log(1, {"loss": 1.0})
    (path,) = tracker.folder.glob("wandb/offline-run-*/*.wandb")
    kinds = {record.WhichOneof("record_type") for record in wandb_records(path)}
    assert not kinds & {"artifact", "environment", "files", "output", "output_raw", "stats"}
    assert not list(path.parent.glob("files/*"))


@only("wandb")
def test_wandb_leaves_an_open_run_alone(tracker, caplog):
    with tracker.start("outer"), tracker.start("inner") as log:
        log(1, {"loss": 1.0})
    assert [(run.name, run.metrics, run.failed) for run in tracker.runs()] == [("outer", {}, False)]
    assert "wandb.finish()" in warnings(caplog)[0]


@only("wandb")
def test_wandb_works_again_after_its_service_dies(tracker, caplog):
    import psutil

    earlier = set(psutil.Process().children())
    with tracker.start("first") as log:
        (service,) = set(psutil.Process().children()) - earlier
        service.kill()
        log(1, {"loss": 1.0})
    shutil.rmtree(tracker.folder)
    with tracker.start("second"):
        pass
    assert [(run.name, run.failed) for run in tracker.runs()] == [("second", False)]
    assert len(warnings(caplog)) == 1
