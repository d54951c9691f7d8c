"""A real study, killed with SIGKILL again and again. SPANREF_KILLS=20 is the long form."""

import json
import multiprocessing
import os
import random
import signal
import threading

import pytest

pytest.importorskip("trl")

from spanref.harness import checkpoints, run, status, study_commands
from spanref.harness.hardware import gpu_count
from spanref.harness.workspace import Attempt
from test_run import write_study

KILLS = int(os.environ.get("SPANREF_KILLS", 5))
STUDY = {
    "regimes": ["fine-tuned", "two-shot"],
    "example_seeds": [13],
    "training": {"rank": 8, "dropout": 0.1, "learning_rate": 0.01, "epochs": 10, "batch_size": 4},
    "generation": {"engine": "transformers", "concurrency": 2},
    "contrasts": [],
}
# Two adapters of 20 steps, and four runs of four batches.
STEPS = 2 * 20 + 4 * 4


def run_until_killed(study, out, steps, delay):
    """The timer lets the signal fall anywhere: within a step, a checkpoint or a rename."""
    note, report, left = Attempt.note, study_commands.report, iter(range(steps, -999, -1))
    kill = threading.Timer(delay, os.kill, [os.getpid(), signal.SIGKILL])

    def counted(*arguments):
        note(*arguments)
        if next(left) == 0:
            kill.start()

    def last_chance(*arguments, **options):
        if not kill.is_alive():
            kill.start()
        report(*arguments, **options)
        kill.join()

    Attempt.note, study_commands.report, checkpoints.SECONDS_BETWEEN = counted, last_chance, 0
    run(study, out=out, workers=0)


def stored(out, pattern):
    return {path.relative_to(out): path.read_bytes() for path in out.glob(f"store/*/*/{pattern}")}


@pytest.mark.skipif(gpu_count() > 0, reason="only a CPU repeats itself exactly")
def test_a_study_that_is_killed_and_resumed_repeats_an_unbroken_one(tiny_model, tmp_path):
    study, out = write_study(tmp_path, tiny_model, **STUDY), tmp_path / "killed"
    unbroken = run(study, out=tmp_path / "unbroken")
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["spanref.harness.training", "spanref.harness.reporting"])
    chance = random.Random(13)
    for _ in range(KILLS):
        moment = chance.randint(STEPS // KILLS // 2, STEPS // KILLS + 1), chance.uniform(0, 0.06)
        process = processes.Process(target=run_until_killed, args=(study, out, *moment))
        process.start()
        process.join()
        assert process.exitcode == -signal.SIGKILL
        assert {job.state for job in status(out)} <= {"done", "interrupted", "waiting"}
    resumed = run(study, out=out)

    for name, count in (("generations.jsonl", 4), ("*.safetensors", 2)):
        assert len(stored(out, name)) == count
        assert stored(out, name) == stored(unbroken.folder, name)
    assert resumed.runs.f1.equals(unbroken.runs.f1)
    assert any(
        json.loads(own).get("attempts", 1) > 1 for own in stored(out, "record.json").values()
    )
    assert not list(out.glob("store/unfinished/*"))
