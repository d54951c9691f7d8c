"""Submitting. Scripts stand in for Slurm, except in the last two tests: see SPANREF_TEST_SLURM."""

import os
import pickle
import re
import subprocess
import time
from functools import partial
from pathlib import Path

import pytest
from support.needs import needs_model

needs_model()
pytest.importorskip("submitit")

from spanref.corpora import SpanrefError
from spanref.experiments.planning.loading import load_site
from spanref.harness import doctor, plan, report, run, status, submit
from spanref.harness.catalogue import load_study
from spanref.harness.engines.transformers_engine import TransformersEngine
from spanref.harness.models.hardware import gpu_count, using_threads
from spanref.harness.scheduling.slurm_queue import queued_jobs
from support.manual import blocks, commands
from support.studies import HALVED, RATE, SHORT_STUDY, stored, write_study

pytestmark = [
    pytest.mark.skipif(gpu_count() > 0, reason="these jobs ask for no GPU"),
    pytest.mark.usefixtures("bare_reports"),
]

SEARCHED = ["split", RATE, "diverged", "stopped", "f1", "weights_sha256", "generations_sha256"]
ON_CPU = {"gpus": 0, "cpus": 1, "setup": "export OMP_NUM_THREADS=1"}


class FakeSlurm:
    """It numbers jobs from 1, and runs one only when a test says so."""

    def __init__(self, folder):
        self.folder, self.queue = folder, folder / "queue"
        (folder / "jobs").mkdir(parents=True)
        self.queue.touch()
        self.command("srun", "exit 1")
        self.command("squeue", "cat queue")
        count = "n=$(($(ls jobs | wc -l) + 1))"
        self.command("sbatch", f'{count}; cp "$1" jobs/$n; echo Submitted batch job $n')

    def command(self, name, script):
        (self.folder / name).write_text(f"#!/bin/sh\ncd '{self.folder}'\n{script}\n")
        (self.folder / name).chmod(0o755)

    def flags(self, number):
        text = (self.folder / "jobs" / str(number)).read_text()
        return dict(re.findall(r"(?m)^#SBATCH --([\w-]+)=?(.*)", text))

    def holds(self, *jobs):
        self.queue.write_text("".join(f"{job}|PENDING|Priority\n" for job in jobs))

    def run(self, store, job):
        [path] = Path(store).glob(f"slurm/*/{job}_submitted.pkl")
        pickle.loads(path.read_bytes()).result()


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    return FakeSlurm(tmp_path / "bin")


@pytest.fixture
def study(tiny_model, tmp_path):
    return write_study(tmp_path, tiny_model, **SHORT_STUDY, slurm=ON_CPU)


def test_one_engine_serves_many_adapters_and_passes_over_a_missing_one(slurm, study, tmp_path):
    sent = submit(study, out=tmp_path).submitted
    assert [(name.split("/")[3], "fine-tuned" in name, job) for name, job in sent.items()] == [
        *[("tsv", False, "1_0"), ("ojson", False, "1_1")],
        *[("tsv", False, "2"), ("ojson", False, "2")],
        *[("tsv", True, "3"), ("ojson", True, "3")],
    ]
    assert [slurm.flags(n).get("dependency") for n in (1, 2, 3)] == [None, None, "afterany:1_0:1_1"]
    slurm.run(tmp_path / "store", "1_0")
    with pytest.raises(SpanrefError, match=r"^generate \S+/ojson/\S+ its adapter was not trained"):
        slurm.run(tmp_path / "store", "3")
    assert list(report(tmp_path).runs.finished) == [True, False, False, False]
    slurm.holds("2")
    left = [(job.state, job.detail) for job in status(tmp_path) if job.state != "done"]
    assert sorted(left[1:]) == [
        *[("waiting", "Slurm job 2 is pending (Priority)")] * 2,
        ("waiting", "for its adapter"),
    ]
    assert left[0][0] == "interrupted"
    assert "Slurm job 1_1 has ended" in left[0][1]


def test_a_second_submission_sends_only_what_slurm_has_lost(slurm, study, tmp_path):
    submitting = partial(submit, study, out=tmp_path, changes={"slurm.runs_a_job": 1})
    assert [*submitting().submitted.values()] == ["1_0", "1_1", "2_0", "2_1", "3", "4"]
    slurm.holds("1_0", "2_0", "2_1", "4")
    again = submitting()
    assert sorted(again.already_queued.values()) == ["1_0", "2_0", "2_1"]
    assert [name.split("/")[3] for name in again.submitted] == ["ojson", "tsv", "ojson"]
    awaited = [slurm.flags(n).get("dependency") for n in (5, 6, 7)]
    assert awaited == [None, "afterany:1_0", "afterany:5"]


def test_a_halving_search_is_queued_whole_and_equals_a_local_one(slurm, tiny_model, tmp_path):
    study, out = write_study(tmp_path, tiny_model, **HALVED, slurm=ON_CPU), tmp_path / "slurm"
    sent = [*dict.fromkeys(submit(study, out=out).submitted.values())]
    assert sent == ["1_0", "1_1", "1_2", "1_3", "2_0", "2_1", "3", "4", "5", "6", "7"]
    assert [slurm.flags(n)["dependency"].removeprefix("afterany:") for n in range(2, 8)] == [
        *("1_0:1_1:1_2:1_3", "2_0:2_1", "3", "4", "4", "4:5")
    ]
    with pytest.raises(SpanrefError, match="a job of its search is missing"):
        slurm.run(out / "store", "2_0")
    for done, job in enumerate(sent):
        slurm.holds(*sent[done:])
        assert done not in (4, 7) or not submit(study, out=out).submitted
        slurm.run(out / "store", job)
    slurm.holds()
    assert not submit(study, out=out).submitted
    local = run(study, out=tmp_path / "local", workers=0)
    assert report(out).runs[SEARCHED].equals(local.runs[SEARCHED])


def test_an_encoder_is_sent_as_training_and_a_crf_is_done_here(slurm, tiny_encoder, tmp_path):
    baselines = ["crf", {"kind": "encoder", "model": str(tiny_encoder), "epochs": 1}]
    site = ON_CPU | {"train": {"minutes": 7}}
    study = write_study(tmp_path, tiny_encoder, baselines=baselines, slurm=site, contrasts=None)
    sent = submit(study, out=tmp_path, only={"system": ["crf", "encoder"], "seed": 13}).submitted
    assert ([*sent.values()], slurm.flags(1)["time"]) == (["1"], "7")
    assert [job.state for job in status(tmp_path)] == ["done", "interrupted"]
    slurm.run(tmp_path / "store", "1")
    assert report(tmp_path).runs.finished.all()


def test_the_test_jobs_wait_for_the_choice(slurm, study, tmp_path):
    search = {"sweep": {RATE: [1e30, 0.01]}, "select": RATE, "regimes": "fine-tuned"}
    submitting = partial(submit, study, out=tmp_path, changes=search, only={"format": "tsv"})
    assert [*submitting().submitted.values()] == ["1_0", "1_1", "2", "2", "3"]
    assert slurm.flags(3)["dependency"] == "afterany:2"
    slurm.run(tmp_path / "store", "1_1")
    with pytest.raises(SpanrefError, match="its adapter was not trained"):
        slurm.run(tmp_path / "store", "2")
    with pytest.raises(SpanrefError, match="no value can be chosen"):
        slurm.run(tmp_path / "store", "3")

    slurm.holds("3")
    assert [*submitting().submitted.values()] == ["4", "5", "6"]
    assert slurm.flags(6)["dependency"] == "afterany:5"
    with pytest.raises(SpanrefError, match="diverged"):
        slurm.run(tmp_path / "store", "4")
    slurm.holds("6")
    assert status(tmp_path)[-1].detail == "Slurm job 6 is pending (Priority)"
    assert [*submitting().already_queued.values()] == ["6"]
    slurm.run(tmp_path / "store", "6")
    assert report(tmp_path).runs[[RATE, "finished"]].values.tolist()[-1] == ["0.01", True]
    assert not submitting().submitted


def test_a_run_asks_for_the_gpus_that_serve_it(slurm, tiny_model, tmp_path, monkeypatch):
    monkeypatch.setattr(TransformersEngine, "uses_several_gpus", True)
    study = write_study(tmp_path, tiny_model, **SHORT_STUDY)
    submit(study, site="a100-40gb", out=tmp_path, changes={"generation.gpus": 2})
    assert [slurm.flags(number)["gres"] for number in (1, 2, 3)] == ["gpu:1", "gpu:2", "gpu:2"]
    with pytest.raises(SpanrefError, match="asked for 1 GPUs, and torch sees 0"):
        slurm.run(tmp_path / "store", "1_0")


def test_doctor_is_one_job_that_checks_the_site(slurm, study, tmp_path, capsys):
    sent = doctor(study, out=tmp_path, submit=True, changes={"slurm.precision": "bfloat16"})
    assert sent.checks[-1].detail.startswith(f"job 1 will write {tmp_path}/store/slurm/")
    with pytest.raises(SpanrefError, match="a check failed"):
        slurm.run(tmp_path / "store", "1")
    assert re.search("FAILED +site +jobs are planned in bfloat16", capsys.readouterr().out)


def test_the_gpu_guides_doctor_job(slurm, tiny_model, tmp_path, cli, write, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_study(tmp_path, tiny_model, **SHORT_STUDY).rename("study.yaml")
    write("my-site.yaml", *blocks("clusters.md", "yaml"))
    [words] = [words for words in commands("guides/gpu.md") if "--submit" in words]
    done = cli(*words)
    assert done.code == 0, done.err
    assert slurm.flags(1)["partition"] == "gpu"


def test_a_study_overrides_its_site(slurm, tiny_model, tmp_path):
    keys = {"minutes": 30, "sbatch": {"--qos": "long", "exclusive": "true"}, "train": {"cpus": 2}}
    submit(
        write_study(tmp_path, tiny_model, **SHORT_STUDY, slurm=keys), site="a100-40gb", out=tmp_path
    )
    asked = {"gres": "gpu:1", "mem": "64G", "time": "30", "qos": "long", "exclusive": ""}
    assert slurm.flags(1).items() >= (asked | {"cpus-per-task": "2"}).items()
    assert slurm.flags(2).items() >= (asked | {"cpus-per-task": "8"}).items()


def test_a_node_of_another_precision_stores_nothing(slurm, study, tmp_path, monkeypatch):
    monkeypatch.setattr("spanref.harness.models.hardware.auto_precision", lambda: "float32")
    submit(study, out=tmp_path, changes={"slurm.precision": "bfloat16"})
    with pytest.raises(SpanrefError, match="planned in bfloat16"):
        slurm.run(tmp_path / "store", "1_0")
    assert status(tmp_path)[0].state == "failed"
    assert not stored(tmp_path, "*.safetensors")


def test_a_plan_for_a_site_uses_its_precision(slurm, study, write, tmp_path):
    submit(study, out=tmp_path, changes={"slurm.generate.minutes": 9})
    slurm.run(tmp_path / "store", "1_0")
    for site, count in ((write("cpu.yaml", ""), 1), ("a100-40gb", 0)):
        assert [*plan(study, out=tmp_path, site=site).states.values()].count("stored") == count


def test_slurms_refusal_is_passed_on(slurm, study, tmp_path):
    slurm.command("sbatch", "echo 'sbatch: error: invalid partition' >&2; exit 1")
    with pytest.raises(SpanrefError, match=r"Slurm refused the jobs that train: .*invalid part"):
        submit(study, out=tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("cpus: 2\npartiton: gpu", r"line 2: partiton: .*partition"),
        ("train: {sbatch: {time: '4:00'}}", "use `minutes`"),
        ("gpus: 4", "gpus: .*less than or equal to 1"),
    ],
)
def test_a_faulty_site_file(write, content, message):
    with pytest.raises(SpanrefError, match=f"site.yaml.*{message}"):
        load_site(write("site.yaml", content), load_study("demo"))


on_a_real_slurm = pytest.mark.skipif(
    "SPANREF_TEST_SLURM" not in os.environ, reason="it submits real jobs"
)


def until(condition):
    deadline = time.monotonic() + 900
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@on_a_real_slurm
def test_a_halving_search_on_a_real_slurm(tiny_model, tmp_path):
    study = write_study(tmp_path, tiny_model, **HALVED, slurm=ON_CPU)
    options = {"changes": {"sweep": {RATE: [1e30, 1e-5, 1e-4, 1e-3]}}}
    sent = submit(study, out=tmp_path / "slurm", **options).submitted
    until(lambda: not queued_jobs().keys() & set(sent.values()))
    with using_threads(1), pytest.raises(SpanrefError, match="diverged"):
        run(study, out=tmp_path / "local", workers=0, **options)
    there, here = (report(tmp_path / name).runs[SEARCHED] for name in ("slurm", "local"))
    assert there.equals(here)
    assert there.values.tolist()[-1][:4] == ["test", "0.001", False, False]


@on_a_real_slurm
def test_a_cancelled_and_a_preempted_job_on_a_real_slurm(tiny_model, tmp_path):
    def is_midway(adapter):
        return re.match(r"[1-9]\d* of", status(out)[adapter].detail)

    # Long enough that a cancelled job cannot finish before Slurm ends it.
    longer = SHORT_STUDY | {"training": SHORT_STUDY["training"] | {"epochs": 1000}}
    study, out = write_study(tmp_path, tiny_model, **longer, slurm=ON_CPU), tmp_path / "slurm"
    sent = submit(study, out=out).submitted
    for adapter, signal in ((0, []), (1, ["--signal=USR2"])):
        until(lambda adapter=adapter: is_midway(adapter))
        subprocess.run(["scancel", *signal, sent[status(out)[adapter].id]], check=True)
    until(lambda: not queued_jobs().keys() & set(sent.values()))
    assert [job.state for job in status(out)] == ["interrupted", "done", "waiting", *["done"] * 3]

    again = submit(study, out=out).submitted
    assert len(again) == 2
    until(lambda: not queued_jobs().keys() & set(again.values()))
    with using_threads(1):
        local = run(study, out=tmp_path / "local", workers=0)
    assert report(out).runs.f1.equals(local.runs.f1)
    for name in ("generations.jsonl", "*.safetensors"):
        assert stored(out, name) == stored(local.folder, name)
