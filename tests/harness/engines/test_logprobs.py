"""Both engines' log-probabilities, against a plain pass. vLLM's cases run where it is installed."""

from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec

import pytest
from support.needs import needs_model

needs_model()
import torch
from spanref.corpora import Query
from spanref.experiments.settings.generation import Decoding
from spanref.formats import get_format
from spanref.formats.base import grammar_for
from spanref.harness.engines.answers import Answers
from spanref.harness.engines.base import EngineSetup, Requests, Sampling
from spanref.harness.engines.registry import ENGINES
from transformers import LlamaForCausalLM


@pytest.fixture(scope="module", params=["transformers-0", "transformers-3", "vllm-0", "vllm-3"])
def engine(request, chat):
    name, drafts = request.param.split("-")
    if not find_spec(name):
        pytest.skip(f"{name} is not installed")
    settings = Decoding(concurrency=3, draft_tokens=int(drafts))
    with closing(ENGINES.get(name)(EngineSetup(chat, settings, 200, None, "float32"))) as engine:
        yield engine


@pytest.mark.skipif(torch.cuda.is_available(), reason="bfloat16 varies with the batch")
@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize("constraint", [None, "source", "forward"])
def test_logprobs_are_those_of_a_plain_pass_and_change_nothing(
    engine, chat, questions, constraint, sampled, monkeypatch, request
):
    query = Query("d", 0, "tos y más tos", ("S",))
    grammars = constraint and [grammar_for(get_format("mjson"), query, constraint)] * 4
    sampling = Sampling(1.5, 0.9, range(4)) if sampled else None
    requests = Requests(questions, 24, None, grammars, sampling=sampling)
    plain, given, completion = Answers(4).collect(engine.generate(requests)), {}, engine.completion

    def watched(ids, loop_end, logprobs):
        given[id(done := completion(ids, loop_end, logprobs))] = ids, logprobs
        return done

    monkeypatch.setattr(engine, "completion", watched)
    kept = Answers(4).collect(engine.generate(replace(requests, with_logprobs=True)))
    # With drafts, vLLM's samples do not repeat even when nothing is changed.
    if not (sampled and "vllm-3" in request.node.name):
        assert [replace(done, logprobs=None) for done in kept] == plain
    model = LlamaForCausalLM.from_pretrained(chat.files.folder)
    reread = dict(engine.reread(requests, [given[id(done)][0] for done in kept]))
    for number, (prompt, done) in enumerate(zip(questions, kept, strict=True)):
        ids, logprobs = given[id(done)]
        with torch.no_grad():
            logits = model(torch.tensor([prompt + ids])).logits[0, len(prompt) - 1 : -1]
        expected = pytest.approx(logits.log_softmax(-1)[range(len(ids)), ids].tolist(), abs=1e-4)
        assert logprobs == expected and reread[number] == expected
        assert [token[2] for token in done.logprobs] == expected
        assert done.logprobs[-1][1] == len(done.text)


def test_each_token_has_its_place_though_several_spell_one_character(engine, chat):
    done = engine.completion(ids := chat.target_ids("añ🤒"), None, [-1.0] * len(ids))
    assert [token[:2] for token in done.logprobs] == [(0, 1), *[(1, 2)] * 2, *[(2, 3)] * 4, (3, 3)]
