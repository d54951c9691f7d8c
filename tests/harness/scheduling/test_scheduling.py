"""Failures, shared stores and `status`. A local server stands in for the model."""

import errno
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

pytest.importorskip("openai")

from spanref.corpora import SpanrefError
from spanref.harness import run, status
from spanref.harness.engines import Completion
from spanref.harness.engines.answers import Answers
from spanref.harness.jobs import generated_run
from spanref.harness.scheduling import queue
from spanref.harness.store.records import RECORD
from spanref.harness.store.store import Store
from spanref.harness.store.workspace import Attempt, Workspace
from support.chat_server import asked, find_tos


@pytest.fixture
def study(write, server):
    span = {"start": 4, "end": 7, "label": "S"}
    write("test.jsonl", [{"id": n, "text": f"Con tos {n}.", "spans": [span]} for n in range(4)])
    settings = {
        "tasks": {"t": {"test": "test.jsonl"}},
        "models": [{"name": name, "server": {"url": server.url, "retries": 0}} for name in "abc"],
        "formats": "mjson",
        "regimes": "zero-shot",
        "generation": {"max_new_tokens": 50, "concurrency": 1},
    }
    return write("study.yaml", yaml.safe_dump(settings))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def is_third_of(model, request):
    return request["model"] == model and "tos 2" in asked(request)


def hold_third_of(model, server):
    reached, release = threading.Event(), threading.Event()

    def answer(request):
        if is_third_of(model, request) and not reached.is_set():
            reached.set()
            release.wait(60)
        return find_tos(request)

    server.answer = answer
    return reached, release


def states(out):
    return [job.state for job in status(out)]


def test_a_failed_job_stops_no_other_and_is_retried_alone(cli, study, server, out):
    server.answer = lambda r: (500, {"error": "broken"}) if is_third_of("a", r) else find_tos(r)
    failed = cli("run", study, "--out", out)
    assert failed.code == 1
    assert "error: 1 job failed.\n- generate t/a/" in failed.err
    assert "1 of 3 runs are missing" in (out / "report.html").read_text("utf-8")
    found = cli("status", out, "--json").json()
    assert (found["done"], found["failed"], found["running"]) == (2, 1, 0)
    assert "status 500" in found["jobs"][0]["detail"]
    assert cli("status", out).out.endswith("2 done, 1 failed\n")

    server.answer, server.requests = find_tos, []
    assert list(run(study, out=out).runs.f1) == [1, 1, 1]
    assert [request["model"] for request in server.requests] == ["a", "a"]
    assert states(out) == ["done"] * 3


def test_two_runs_share_the_jobs_and_both_report_them_all(study, server, out, monkeypatch):
    reached, release = hold_third_of("a", server)
    seen = []

    def pause(_):
        seen.append(states(out))
        release.set()
        first.exception()

    monkeypatch.setattr(queue, "sleep", pause)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(run, study, out=out)
        assert reached.wait(60)
        second = run(study, out=out)
    assert seen == [["running", "done", "done"]]
    assert list(first.result().runs.f1) == list(second.runs.f1) == [1, 1, 1]
    assert len(server.requests) == 3 * 4


@pytest.mark.slow
def test_a_dead_workers_claim_ends_with_it(study, server, out):
    reached, release = hold_third_of("b", server)
    command = [sys.executable, "-c", "from spanref.harness.cli import main; main()"]
    with subprocess.Popen([*command, "run", study, "--out", out]) as worker:
        try:
            assert reached.wait(120)
            assert states(out) == ["done", "running", "waiting"]
            assert f"process {worker.pid}" in status(out)[1].detail
        finally:
            worker.kill()
    release.set()
    assert states(out) == ["done", "interrupted", "waiting"]
    assert list(run(study, out=out).runs.f1) == [1, 1, 1]


def test_a_full_disk_stops_the_study_and_stores_no_half(study, server, out, monkeypatch):
    def fill(path, *_):
        path.write_text('{"format_')
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(generated_run, "write_stored", fill)
        with pytest.raises(SpanrefError, match="the disk is full"):
            run(study, out=out)
    assert not list(out.glob("store/runs/*"))
    assert list(run(study, out=out).runs.f1) == [1, 1, 1]
    assert len(server.requests) == 3 * 4


def test_a_batch_cut_at_any_byte_is_dropped_whole(tmp_path):
    journal, own = tmp_path / "journal", Completion("tos\n\ud83e", "stop", 3)
    Answers(4, journal).add({0: own})
    first = journal.stat().st_size
    Answers(4, journal).add({1: own, 2: own})
    whole = journal.read_bytes()
    for size in range(first, len(whole)):
        journal.write_bytes(whole[:size])
        Answers(4, journal).add({3: own})
        assert Answers(4, journal).done == {0: own, 3: own}


def test_a_record_names_each_machine_whose_work_it_holds(tmp_path):
    workspace = Workspace(Store(tmp_path), "key")
    for hardware, keeps in (("T4", False), ("A100", True), ("H100", True)):
        attempt = Attempt(workspace)
        attempt.runs_in({"hardware": hardware, "versions": {"torch": "2"}})
        if keeps:
            (attempt.kept / hardware).touch()
    facts = attempt.facts()
    assert (facts["hardware"], facts["versions"]) == ("A100 then H100", {"torch": "2"})


def test_the_slower_of_two_writers_leaves_the_entry_alone(tmp_path):
    store = Store(tmp_path)
    with store.writing("corpora", "key") as slow:
        (slow / RECORD).write_text("slow")
        with store.writing("corpora", "key") as quick:
            (quick / RECORD).write_text("quick")
    assert (store.folder("corpora", "key") / RECORD).read_text() == "quick"
