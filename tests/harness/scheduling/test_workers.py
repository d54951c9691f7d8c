"""Worker processes, for real, on the tiny model."""

import os
import textwrap

import pytest
from support.needs import needs_model

needs_model()

from spanref.corpora import SpanrefError
from spanref.harness import run, status
from spanref.harness.models.hardware import gpu_count, using_threads
from spanref.harness.scheduling.workers import devices_for
from support.studies import SHORT_STUDY, stored, write_study

pytestmark = pytest.mark.usefixtures("bare_reports")


@pytest.mark.skipif(gpu_count() > 0, reason="only a CPU repeats itself exactly")
def test_two_workers_store_what_one_process_does(tiny_model, tmp_path, monkeypatch):
    study = write_study(tmp_path, tiny_model, **SHORT_STUDY)
    with using_threads(1):
        alone = run(study, out=tmp_path / "alone", workers=0)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr("spanref.harness.scheduling.executor.Executor.attempt", None)
    pooled = run(study, out=tmp_path / "pooled", workers=2)
    for name, count in (("generations.jsonl", 4), ("*.safetensors", 2)):
        assert len(stored(pooled.folder, name)) == count
        assert stored(pooled.folder, name) == stored(alone.folder, name)


def test_a_worker_that_dies_fails_one_job_and_is_replaced(
    tiny_model, tmp_path, write, own_registries
):
    plugin = f"""
        import os
        from pathlib import Path

        from spanref.grounders import register_grounder
        from spanref.harness.store.workspace import Attempt

        register_grounder("nowhere", "mention")(lambda query, items, copy: [[] for _ in items])
        died = Path({str(tmp_path / "died")!r})
        if os.getpid() != {os.getpid()} and not died.exists():
            died.touch()
            Attempt.note = lambda *_: os.kill(os.getpid(), 9)
    """
    write("dying.py", textwrap.dedent(plugin))
    settings = {"regimes": "zero-shot", "contrasts": [], "plugins": "dying.py"}
    with pytest.raises(SpanrefError, match=r"1 job failed.\n.*its process was killed"):
        run(write_study(tmp_path, tiny_model, **settings), out=tmp_path, workers=1)
    assert [job.state for job in status(tmp_path)] == ["failed", "done"]
    assert "runs out of memory" in status(tmp_path)[0].detail


BROKEN_ENGINE = """
import os
from pathlib import Path

from spanref.harness.engines import Engine, register_engine


@register_engine("broken")
class Broken(Engine):
    def __init__(self, setup):
        with Path(__file__).with_name("starts").open("a") as starts:
            print("start", file=starts)
        {failure}

    def generate(self, requests):
        yield {{}}
"""


@pytest.mark.parametrize(
    ("workers", "failure", "cause"),
    [
        (0, r'raise RuntimeError("no driver\nand much detail")', "RuntimeError: no driver"),
        (1, "os.kill(os.getpid(), 9)", "its process was killed.*"),
    ],
)
def test_an_engine_that_cannot_start_fails_once_and_the_rest_goes_on(
    tiny_model, tmp_path, write, own_registries, workers, failure, cause
):
    write("broken.py", BROKEN_ENGINE.format(failure=failure))
    keys = {"plugins": "broken.py", "generation": {"engine": "broken"}, "contrasts": []}
    write_study(tmp_path, tiny_model, regimes="two-shot", baselines="gazetteer", **keys)
    other_part = "{name: b, extends: study.yaml, regimes: zero-shot, baselines: []}"
    both = write("both.yaml", f"parts: [study.yaml, {other_part}]")
    with pytest.raises(SpanrefError, match=rf"6 jobs failed.\n- .* 3 more: {cause}\nThe report"):
        run(both, out=tmp_path, workers=workers)
    assert (tmp_path / "starts").read_text() == "start\n"
    assert [job.state for job in status(tmp_path)] == [*["failed"] * 4, "done", "failed", "failed"]


def test_each_visible_gpu_gets_a_worker(monkeypatch):
    def cards(*counts):
        return [variables.get("CUDA_VISIBLE_DEVICES") for variables in devices_for(*counts)]

    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert (cards(None, 0), cards(2, 0), cards(None, 2)) == ([], [None, None], ["0", "1"])
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5, GPU-a1,7")
    assert (cards(None, 3), cards(1, 3), cards(0, 3)) == (["5", "GPU-a1", "7"], ["5"], [])
    with pytest.raises(SpanrefError, match="4 workers need a GPU each"):
        cards(4, 3)
    assert (cards(None, 3, 2), cards(3, 3, 3)) == (["5,GPU-a1"], ["5,GPU-a1,7"])
    with pytest.raises(SpanrefError, match=r"`generation\.gpus` is 4, and only 3"):
        cards(None, 3, 4)
