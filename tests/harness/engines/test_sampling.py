"""Sampling on both engines, and what several samples may claim."""

from collections import Counter
from importlib.util import find_spec

import numpy as np
import pytest
from support.needs import needs_model

needs_model()

import torch
from spanref.analysis.inference.statistics import compare_counts
from spanref.experiments.settings.generation import Decoding
from spanref.harness import run
from spanref.harness.engines.answers import Answers
from spanref.harness.engines.base import EngineSetup, Requests, Sampling
from spanref.harness.engines.registry import ENGINES
from spanref.harness.models.hardware import auto_precision
from support.studies import stored, write_study
from transformers import AutoModelForCausalLM

pytestmark = pytest.mark.usefixtures("bare_reports")


@pytest.fixture(scope="module", params=["transformers", "vllm"])
def engine(request, chat):
    if not find_spec(request.param):
        pytest.skip(f"{request.param} is not installed")
    engine = start(chat, request.param, concurrency=64)
    yield engine
    engine.close()


def start(chat, name, **settings):
    return ENGINES.get(name)(EngineSetup(chat, Decoding(**settings), 200, None, auto_precision()))


def sampled(engine, prompts, seeds, limit=12, top_p=1.0, grammars=None):
    requests = Requests(prompts, limit, None, grammars, sampling=Sampling(0.7, top_p, seeds))
    return [done.text for done in Answers(len(prompts)).collect(engine.generate(requests))]


def test_a_sample_repeats_under_its_seed_in_any_company(engine, chat, questions):
    first = sampled(engine, questions, [1, 2, 3, 4])
    assert sampled(engine, questions[::-1], [4, 3, 2, 1]) == first[::-1]
    assert sampled(engine, questions[:1], [1]) == first[:1]
    assert not set(sampled(engine, questions, [5, 6, 7, 8])) & set(first)


def test_drafts_do_not_change_a_sample(chat, questions):
    plain, drafting = (start(chat, "transformers", draft_tokens=n) for n in (0, 4))
    given = questions, [1, 2, 3, 4], 40, 0.3
    assert sampled(plain, *given) == sampled(drafting, *given)


def test_tokens_are_drawn_from_the_tempered_nucleus(engine, chat, questions):
    model = AutoModelForCausalLM.from_pretrained(chat.files.folder)
    chances, tokens = (
        (model(torch.tensor(questions[:1])).logits[0, -1] / 0.7).softmax(0).sort(descending=True)
    )
    nucleus = chances[chances.cumsum(0) - chances < 0.3]
    expected = Counter()
    for token, chance in zip(tokens.tolist(), (nucleus / nucleus.sum()).tolist(), strict=False):
        expected[chat.decode([token])] += chance
    drawn = Counter(sampled(engine, questions[:1] * 600, range(600), limit=1, top_p=0.3))
    assert len(drawn) > 1 and drawn.keys() <= expected.keys()
    assert {text: drawn[text] / 600 for text in expected} == pytest.approx(expected, abs=0.06)


def test_a_sample_keeps_to_its_grammar(engine, questions):
    found = sampled(engine, questions * 4, range(16), grammars=["start: /[a-z]{3}/"] * 16)
    assert len(set(found)) > 4 and all(len(text) == 3 and text.isalpha() for text in found)


def test_a_study_repeats_its_samples_and_can_sweep_from_greedy(tiny_model, tmp_path):
    keys = {"regimes": "two-shot", "formats": "tsv", "contrasts": [], "sample_seeds": [1, 2]}
    keys["generation"] = {"engine": "transformers", "max_new_tokens": 6}
    study = write_study(tmp_path, tiny_model, **keys, ablate={"generation.temperature": [0.8]})
    first, again = (run(study, out=tmp_path / name) for name in "ab")
    assert stored(first.folder, "generations.jsonl") == stored(again.folder, "generations.jsonl")
    distinct = first.runs.groupby("generation.temperature").generations_sha256.agg(
        ["size", "nunique"]
    )
    assert distinct.values.tolist() == [[4, 2], [4, 4]]
    assert list(first.contrasts.runs_a) == [4]


def test_more_samples_of_the_same_adapters_do_not_narrow_an_interval():
    chance = np.random.default_rng(0)
    found = chance.binomial(10, np.array([0.4, 0.5, 0.6, 0.45, 0.5, 0.5])[:, None], (6, 40))
    a, b = np.stack([found, 10 - found, 10 - found], -1).reshape(2, 3, 40, 3)
    once = compare_counts(a, b, same_seeds=True)
    sampled = compare_counts(a.repeat(5, 0), b, same_seeds=True, samples=(5, 1))
    for figure in ("overall_ci_low", "overall_ci_high", "seeds_ci_low", "detectable"):
        assert getattr(sampled, figure) == pytest.approx(getattr(once, figure))
