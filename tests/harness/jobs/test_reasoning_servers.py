"""Servers that reason, refuse fields, sample, or cut a prompt without a word."""

import json

import pandas as pd
import pytest
import yaml

pytest.importorskip("openai")

from spanref.corpora import SpanrefError
from spanref.harness import run
from support.chat_server import completion, find_tos


@pytest.fixture
def study(write, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = [f"Con tos. {'Y nada más. ' * 60 * n}" for n in range(6)]
    write("test.jsonl", [{"id": n, "text": t, "spans": [[4, 7, "S"]]} for n, t in enumerate(texts)])

    def study(connection=(), model=(), generation=(), **changes):
        settings = {
            "tasks": {"t": {"test": "test.jsonl"}},
            "models": {
                "name": "m",
                "server": {"url": server.url, **dict(connection)},
                **dict(model),
            },
            "formats": "mjson",
            "regimes": "zero-shot",
            "generation": {"max_new_tokens": 50, "concurrency": 1, **dict(generation)},
        }
        return write("study.yaml", yaml.safe_dump(settings | changes))

    return study


def answering(text, finish_reason="stop", usage=(), **message):
    body = completion(text, finish_reason) | {"usage": {"completion_tokens": 40, **dict(usage)}}
    body["choices"][0]["message"] |= message
    return 200, body


def stored_lines(tmp_path):
    [file] = tmp_path.glob("spanref-out/store/runs/*/generations.jsonl")
    return [*map(json.loads, file.read_bytes().splitlines())]


def test_a_model_that_refuses_fields_runs_without_them(study, server):
    def like_openai(request):
        for field in ("max_tokens", "temperature"):
            if field in request:
                return 400, {"error": {"message": f"Unsupported parameter: '{field}'."}}
        usage = {"completion_tokens_details": {"reasoning_tokens": 30}}
        return answering(find_tos(request), usage=usage)

    server.answer = like_openai
    with pytest.raises(SpanrefError, match="To leave out max_tokens, list it under the server's"):
        run(study())
    added = {"reasoning_effort": "low", "store": False, "metadata": {"a": "1", "b": 1}}
    found = run(study({"remove": ["max_tokens", "temperature"], "add": added}))
    assert found.runs[["f1", "output_tokens", "reasoning_tokens"]].values.tolist() == [
        [1, 240, 180]
    ]
    assert (added | {"max_completion_tokens": 50}).items() <= server.requests[-1].items()
    assert list(pd.read_csv(found.folder / "tables/cost.csv")["reasoning tokens"]) == [180]
    methods = (found.folder / "methods.txt").read_text("utf-8")
    assert "greedy" not in methods and "Decoding was at the server's own temperature" in methods
    assert '"reasoning_effort": "low"' in methods


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning", "content"])
def test_reasoning_is_stored_apart_from_the_answer(study, server, tmp_path, field):
    def answer(request):
        if field == "content":
            return answering(f"tos, tos</think>\n\n{find_tos(request)}")
        return answering(find_tos(request), **{field: "tos, tos"})

    server.answer = answer
    assert list(run(study(model={"reasoning_end": "</think>"})).runs.f1) == [1]
    assert {line["reasoning"] for line in stored_lines(tmp_path)} == {"tos, tos"}


def test_an_output_that_opens_with_reasoning_is_split_unasked(study, server, tmp_path):
    server.answer = lambda request: answering(f"<think>tos, tos</think>\n{find_tos(request)}")
    assert list(run(study()).runs.f1) == [1]
    assert all("tos, tos" in line["reasoning"] for line in stored_lines(tmp_path))


@pytest.mark.parametrize(
    ("answer", "ending"),
    [
        (answering(None, reasoning_content="tos"), "no_content"),
        (answering("", "length", reasoning_content="tos"), "no_content"),
        (answering("<think>tos", "length"), "no_content"),
        (answering(None, refusal="No."), "refusal"),
    ],
)
def test_an_answer_that_never_came_is_not_an_empty_one(study, server, answer, ending):
    server.answer = lambda request: answer
    with pytest.raises(SpanrefError, match=f"failed answers: 1 ended with {ending}"):
        run(study(model={"reasoning_end": "</think>"}))


@pytest.mark.parametrize(("context", "cut"), [(9999, 0), (550, 3), (200, 4)])
def test_a_prompt_that_was_cut_is_a_failed_answer(study, server, context, cut):
    def like_ollama(request):
        tokens = min(len(request["messages"][0]["content"]) // 4, context)
        return answering(find_tos(request), "eos", {"prompt_tokens": tokens})

    server.answer = like_ollama
    if cut:
        with pytest.raises(SpanrefError, match=f"too few tokens for {cut} prompts"):
            run(study())
    [row] = run(study(failed_answers="count")).runs.itertuples()
    assert (row.queries - row.queries_fully_parsed, row.f1 == 1) == (cut, not cut)


def test_each_sample_of_each_query_has_a_seed_of_its_own(study, server):
    path = study(generation={"temperature": 0.7, "top_p": 0.9}, sample_seeds=[1, 2])
    assert list(run(path).runs.sample_seed) == [1, 2]
    assert {(request["temperature"], request["top_p"]) for request in server.requests} == {
        (0.7, 0.9)
    }
    seeds = {request["seed"] for request in server.requests}
    assert len(seeds) == 12
    server.requests.clear()
    run(path, changes={"tasks.t.max_documents": 3}, only={"sample_seed": 2})
    assert len(seeds & {request["seed"] for request in server.requests}) == 3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"connection": {"add": {"temperature": 1}}}, "is set by `generation.temperature`"),
        ({"connection": {"add": {"max_completion_tokens": 9}}}, "if `remove` has max_tokens"),
        ({"connection": {"remove": "max_token"}}, "Did you mean 'max_tokens'"),
        ({"sample_seeds": [1, 2]}, "`sample_seeds` needs a `generation.temperature`"),
        ({"generation": {"top_p": 0.5}}, "`generation.top_p` needs a `generation.temperature`"),
        (
            {"connection": {"remove": "temperature"}, "generation": {"temperature": 1}},
            "has it under `remove`",
        ),
    ],
)
def test_a_setting_that_would_be_lost_is_refused(study, server, changes, message):
    with pytest.raises(SpanrefError, match=message):
        run(study(**changes))
    assert not server.requests
