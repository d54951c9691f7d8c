"""A real halving search, sent SIGKILL again and again. SPANREF_KILLS=20 is the long form."""

import json
import multiprocessing
import os
import random
import signal

import pytest
from support.needs import needs_model

needs_model()

from spanref.harness import run, status
from spanref.harness.models.hardware import gpu_count
from support.killing import run_until_killed
from support.studies import SHORT_STUDY, stored, write_study

KILLS = int(os.environ.get("SPANREF_KILLS", 5))
SWEEP = {"formats": "tsv", "sweep": {"training.learning_rate": [1e-4, 0.01]}}
SWEEP |= {"select": "training.learning_rate", "search": {"halving": {"after": 0.45, "keep": 1}}}
# Two adapters to step 9, one on to step 20 and its development batch, and two runs of four batches.
STEPS = 2 * 9 + 12 + 2 * 4

pytestmark = pytest.mark.usefixtures("bare_reports")


@pytest.mark.skipif(gpu_count() > 0, reason="only a CPU repeats itself exactly")
def test_a_study_that_is_killed_and_resumed_repeats_an_unbroken_one(tiny_model, tmp_path):
    study, out = write_study(tmp_path, tiny_model, **SHORT_STUDY | SWEEP), tmp_path / "killed"
    unbroken = run(study, out=tmp_path / "unbroken")
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(
        ["spanref.harness.training.trainer", "spanref.harness.commands.run"]
    )
    chance = random.Random(13)
    for _ in range(KILLS):
        moment = chance.randint(STEPS // KILLS // 2, STEPS // KILLS + 1), chance.uniform(0, 0.06)
        process = processes.Process(target=run_until_killed, args=(study, out, *moment))
        process.start()
        process.join()
        assert process.exitcode == -signal.SIGKILL
        assert {job.state for job in status(out)} <= {"done", "interrupted", "waiting"}
    resumed = run(study, out=out)

    for name, count in (("generations.jsonl", 3), ("*.safetensors", 2)):
        assert len(stored(out, name)) == count
        assert stored(out, name) == stored(unbroken.folder, name)
    figures = ["split", "training.learning_rate", "selected", "f1", "weights_sha256"]
    assert resumed.runs[figures].equals(unbroken.runs[figures])
    attempts = [
        sum(json.loads(own).get("attempts", 0) for own in stored(folder, "record.json").values())
        for folder in (out, unbroken.folder)
    ]
    assert attempts[0] > attempts[1]
    assert not list(out.glob("store/unfinished/*"))
