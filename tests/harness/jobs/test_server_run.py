"""The server engine, against a server that fails, stalls and ignores schemas."""

import json
import signal
import subprocess
import sys
import threading

import pytest
import yaml

pytest.importorskip("openai")
llguidance = pytest.importorskip("llguidance")

from spanref.corpora import SpanrefError
from spanref.harness import plan, run, status
from spanref.harness.engines.server import ServerEngine
from spanref.harness.prompting.grammars import PROOF
from support.chat_server import asked, completion, find_tos

KEY = "sk-very-secret"


@pytest.fixture
def study(write, server, tmp_path, monkeypatch):
    monkeypatch.setenv("SPANREF_API_KEY", KEY)
    monkeypatch.chdir(tmp_path)
    span = {"start": 4, "end": 7, "label": "S"}
    write("test.jsonl", [{"id": n, "text": f"Con tos {n}.", "spans": [span]} for n in range(6)])

    def study(concurrency=1, connection=(), **changes):
        settings = {
            "tasks": {"t": {"test": "test.jsonl"}},
            "models": {
                "name": "m",
                "server": {"url": server.url, "retries": 2, **dict(connection)},
            },
            "formats": "mjson",
            "regimes": "zero-shot",
            "generation": {"max_new_tokens": 50, "concurrency": concurrency},
        }
        return write("study.yaml", yaml.safe_dump(settings | changes))

    return study


@pytest.mark.slow
def test_a_study_runs_greedily_with_no_torch_and_stores_no_key(study, server, tmp_path):
    script = (
        "import sys; from spanref.harness import run; "
        "print(run(sys.argv[1]).runs.f1[0], 'torch' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script, study()], capture_output=True, text=True)
    assert done.stdout == "1.0 False\n"
    assert server.keys == {f"Bearer {KEY}"}
    assert {
        (r["temperature"], r["repetition_penalty"], r["max_tokens"]) for r in server.requests
    } == {(0, 1, 50)}
    assert not [p for p in tmp_path.rglob("*") if p.is_file() and KEY.encode() in p.read_bytes()]
    assert set(plan(study()).states.values()) == {"stored"}


def test_concurrency_is_used_and_bounded(study, server):
    three, slots, overflow = threading.Barrier(3), threading.Semaphore(3), []

    def answer(request):
        overflow.append(not slots.acquire(blocking=False))
        three.wait(30)
        slots.release()
        return find_tos(request)

    server.answer = answer
    assert run(study(concurrency=3)).runs.f1[0] == 1
    assert overflow == [False] * 6


def test_passing_failures_are_retried(study, server):
    statuses = iter([429, 503, None, 500])
    server.answer = lambda r: (status, {}) if (status := next(statuses, None)) else find_tos(r)
    assert run(study()).runs.f1[0] == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("failure", "message"),
    [
        ((500, {"error": f"bad {KEY}"}), r"bad \[key\]"),
        ((401, {}), "refuses the key in SPANREF_API_KEY"),
        ((200, b"<html>"), "Expecting value"),
        ((200, {"error": "overloaded"}), "no chat completion"),
        ((200, completion(None)), "ended with no_content"),
        ((200, completion(None) | {"usage": {"completion_tokens": 212}}), "ended with no_content"),
        ((200, completion("", "content_filter")), "ended with content_filter"),
        ("stall", "no answer in time"),
    ],
)
def test_a_failure_is_an_error_to_resume_from(study, server, tmp_path, failure, message):
    def answer(request):
        if "tos 4" not in asked(request):
            return find_tos(request)
        return failure if failure != "stall" else str(server.closing.wait(60))

    server.answer = answer
    with pytest.raises(SpanrefError, match=f"{message}.* 4 of 6 answers are kept"):
        run(study(connection={"timeout": 1, "retries": 0}))
    assert not list(tmp_path.glob("spanref-out/store/runs/*"))
    server.answer, server.requests = find_tos, []
    assert run(study()).runs.f1[0] == 1
    assert len(server.requests) == 2


@pytest.mark.parametrize("echoes", [False, True])
@pytest.mark.parametrize(
    "unknown",
    [["repeat_penalty"], ["repetition_penalty"], ["repetition_penalty", "repeat_penalty"]],
)
def test_only_the_penalty_that_a_server_refuses_is_dropped(study, server, caplog, unknown, echoes):
    def answer(request):
        if refused := [name for name in unknown if name in request]:
            return 400, {"error": f"unknown field {refused[0]}", "input": request if echoes else ""}
        return find_tos(request)

    server.answer = answer
    found = run(study())
    [record] = found.folder.parent.glob("store/runs/*/record.json")
    kept = {"repetition_penalty", "repeat_penalty"} - set(unknown)
    assert json.loads(record.read_text())["penalties_sent"].keys() == kept
    assert kept <= server.requests[-1].keys() and found.runs.f1[0] == 1
    assert f"refuses {' and '.join(unknown)}, so" in caplog.text


def test_an_answer_of_only_the_end_token_is_empty_and_eos_is_an_ending(study, server):
    server.answer = lambda _: (200, completion(None, "eos") | {"usage": {"completion_tokens": 1}})
    [row] = run(study(formats="tsv")).runs.itertuples()
    assert (row.fully_parsed, row.queries_failed, row.truncated) == (6, 0, 0)


def test_a_study_can_count_failed_answers_and_keeps_those_it_has(study, server, caplog):
    filtered = 200, completion("tos\tS", "content_filter")
    server.answer = lambda request: filtered if "tos 4" in asked(request) else "tos\tS"
    with pytest.raises(SpanrefError, match=r"1 ended with content_filter \(4\).*failed_answers"):
        run(study(formats="tsv"))
    server.requests = []
    [row] = run(study(formats="tsv", failed_answers="count")).runs.itertuples()
    assert (row.tp, row.fully_parsed, row.queries_failed, len(server.requests)) == (5, 5, 1, 2)
    assert "They count as not parsed" in caplog.text


@pytest.mark.parametrize("code", [422, 500, 200])
def test_no_message_quotes_restricted_text_that_a_server_echoes(study, server, cli, code):
    server.answer = lambda request: (code, asked(request).encode())
    tasks = {"t": {"test": "test.jsonl", "restricted": True}}
    done = cli("run", study(connection={"allow_restricted": True, "retries": 0}, tasks=tasks))
    [job] = status("spanref-out/study")
    assert (done.code, job.state) == (1, "failed")
    assert "Con tos" not in done.out + done.err + job.detail
    assert code == 200 or "Con tos" in cli("run", study(connection={"retries": 0})).err


def test_an_unforeseen_error_of_a_restricted_job_is_not_quoted(study, monkeypatch):
    monkeypatch.setattr(ServerEngine, "_ask", lambda _, request, limit: {}[asked(request)])
    tasks = {"t": {"test": "test.jsonl", "restricted": True}}
    with pytest.raises(SpanrefError, match="KeyError, whose message may quote") as failure:
        run(study(connection={"allow_restricted": True}, tasks=tasks))
    assert "Con tos" not in str(failure.value)


@pytest.mark.slow
def test_ctrl_c_does_not_wait_for_a_server_that_hangs(study, server):
    reached = threading.Event()
    server.answer = lambda request: reached.set() or str(server.closing.wait(600))
    script = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from spanref.harness.cli import main; main()"
    )
    with subprocess.Popen([sys.executable, "-c", script, "run", study()]) as process:
        try:
            assert reached.wait(120)
            process.send_signal(signal.SIGINT)
            assert process.wait(120) == 130  # The server has still not answered.
        finally:
            process.kill()


@pytest.mark.parametrize("constraint", ["syntax", "source"])
def test_a_server_that_ignores_constraints_gets_no_document(study, server, constraint):
    with pytest.raises(SpanrefError, match="does not enforce the constraint"):
        run(study(constraints=constraint))
    assert "Con tos" not in json.dumps(server.requests)


def test_a_schema_serves_where_grammars_are_refused_and_each_answer_is_checked(study, server):
    def answer(request, real=find_tos):
        if "structured_outputs" in request:
            return 400, {"error": "unknown field"}
        return json.dumps({"proof": PROOF}) if PROOF in json.dumps(request) else real(request)

    server.answer = lambda request: answer(request, lambda _: "prose")
    with pytest.raises(SpanrefError, match="answer breaks the constraint"):
        run(study(constraints="syntax"))
    server.answer = answer
    assert run(study(constraints="syntax")).runs.f1[0] == 1
    assert server.requests[-1]["response_format"]["type"] == "json_schema"


def test_grammars_are_sent_as_vllm_reads_them(study, server):
    def answer(request):
        if "structured_outputs" not in request:
            return "Hello."
        grammar = llguidance.grammar_from("grammar", request["structured_outputs"]["grammar"])
        matcher = llguidance.LLMatcher(llguidance.LLTokenizer("byte"), grammar, log_level=0)
        text = "tos\tS" if "Con tos" in asked(request) else PROOF
        return text if matcher.consume_tokens(list(text.encode())) else (400, {})

    server.answer = answer
    assert run(study(formats="tsv", constraints="source")).runs.f1[0] == 1


def test_a_server_stuck_on_another_grammar_backend_is_explained(study, server):
    server.answer = lambda r: (500, {}) if "structured_outputs" in r else "Hello."
    with pytest.raises(SpanrefError, match=r"status 500.*backend guidance"):
        run(study(constraints="source", connection={"retries": 0}))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tasks": {"t": {"test": "test.jsonl", "restricted": True}}}, "allow_restricted"),
        ({"regimes": "fine-tuned"}, "cannot be fine-tuned"),
        ({"generation": {}}, "max_new_tokens"),
        ({"constraints": "forward"}, "cannot keep a list to the constraint"),
        ({"connection": {"url": f"http://me:{KEY}@127.0.0.1:1/v1"}}, "the address is stored"),
    ],
)
def test_what_is_refused_before_any_request(study, server, changes, message):
    with pytest.raises(SpanrefError, match=message) as refusal:
        run(study(**changes))
    assert KEY not in str(refusal.value)
    assert server.requests == []
