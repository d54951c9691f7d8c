"""The server engine, against a server that fails, stalls and ignores schemas."""

import json
import subprocess
import sys
import threading

import pytest
import yaml

pytest.importorskip("openai")
llguidance = pytest.importorskip("llguidance")

from spanref.corpora import SpanrefError
from spanref.harness import plan, run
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


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        ((500, {"error": f"bad {KEY}"}), r"bad \[key\]"),
        ((401, {}), "refuses the key in SPANREF_API_KEY"),
        ((200, b"<html>"), "Expecting value"),
        ((200, {"error": "overloaded"}), "no chat completion"),
        ((200, completion(None)), "has no text"),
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


def test_a_server_that_refuses_the_penalty_keys_is_asked_without(study, server):
    refusal = 400, {"error": "Unrecognized request argument: repetition_penalty"}
    server.answer = lambda r: refusal if "repetition_penalty" in r else find_tos(r)
    assert run(study()).runs.f1[0] == 1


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
        ({"connection": {"url": f"http://me:{KEY}@127.0.0.1:1/v1"}}, "the address is stored"),
    ],
)
def test_what_is_refused_before_any_request(study, server, changes, message):
    with pytest.raises(SpanrefError, match=message) as refusal:
        run(study(**changes))
    assert KEY not in str(refusal.value)
    assert server.requests == []
