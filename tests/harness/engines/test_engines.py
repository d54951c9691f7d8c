"""Both engines, for real. The vLLM cases run wherever vllm is installed."""

import json
import random
import re
import shutil
from collections import Counter
from contextlib import closing
from importlib.util import find_spec

import pytest
from support.needs import needs_model

needs_model()
import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from spanref.corpora import Query, SpanrefError
from spanref.experiments.settings.generation import Decoding
from spanref.experiments.settings.models import Model
from spanref.formats import get_format
from spanref.formats.base import grammar_for
from spanref.harness.engines import serving_weights
from spanref.harness.engines.answers import Answers
from spanref.harness.engines.base import EngineSetup, Requests, Sampling
from spanref.harness.engines.drafting import Drafter, Pace
from spanref.harness.engines.following import Follower, Vocabulary
from spanref.harness.engines.loops import LoopFinder
from spanref.harness.engines.registry import ENGINES, choose_engine
from spanref.harness.models.chat import Chat
from spanref.harness.models.files import locate
from spanref.harness.models.hardware import auto_precision, gpu_count
from spanref.harness.models.weights import load_base
from spanref.harness.progress import Meter
from spanref.harness.prompting.grammars import conforms
from spanref.harness.store.records import WEIGHTS
from spanref.harness.store.store import Adapter
from support.random_models import save_random_base_model
from transformers import LlamaForCausalLM

needs_vllm = pytest.mark.skipif(find_spec("vllm") is None, reason="vllm is not installed")


SETUPS = [
    pytest.param((name, drafts), id=f"{name}-{drafts}", marks=[needs_vllm] * (name == "vllm"))
    for name in ("transformers", "vllm")
    for drafts in (0, 3)
]


def start(chat, name="transformers", concurrency=4, precision=None, **settings):
    settings = Decoding(concurrency=concurrency, **settings)
    return ENGINES.get(name)(EngineSetup(chat, settings, 200, 12, precision or auto_precision()))


@pytest.fixture(scope="module", params=SETUPS)
def engine(request, chat, adapters):
    name, drafts = request.param
    engine = start(chat, name, concurrency=3, draft_tokens=drafts)
    yield engine
    engine.close()


def complete(engine, prompts, limit, adapter, grammars=None, answers=None):
    answers = answers or Answers(len(prompts))
    requests = Requests(prompts, limit, adapter, grammars, answers.done, answers.expect)
    return answers.collect(engine.generate(requests))


def texts(engine, prompts, adapter=None, limit=20):
    return [done.text for done in complete(engine, prompts, limit, adapter)]


def test_two_adapters_each_change_what_the_model_generates(engine, questions, adapters):
    untrained = texts(engine, questions)
    assert not set(untrained) & set(adapters)
    for answer in [*adapters, *adapters]:
        assert texts(engine, questions, adapters[answer]) == [answer] * 4
    assert not set(texts(engine, questions)) & set(adapters)


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "float16"])
def test_the_base_is_read_once_and_no_adapter_leaves_a_trace(
    chat, questions, adapters, precision, monkeypatch
):
    logits, forward = [], LlamaForCausalLM.forward

    def watched(*arguments, **options):
        logits.append((step := forward(*arguments, **options)).logits)
        return step

    def last_logits(engine, answer):
        [found] = texts(engine, questions[:1], adapters.get(answer), limit=2)
        assert answer is None or found == answer[:2]
        return logits[-1]

    monkeypatch.setattr(LlamaForCausalLM, "forward", watched)
    answers = [None, *adapters]
    engines = [start(chat, precision=precision) for _ in answers]
    fresh = dict(zip(answers, map(last_logits, engines, answers), strict=True))
    monkeypatch.delattr("spanref.harness.engines.serving_weights.load_base")
    for answer in answers[::-1]:
        assert torch.equal(last_logits(engines[1], answer), fresh[answer])
    assert logits[-1].dtype == getattr(torch, precision)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_dora_adapter_is_served_with_its_magnitudes(chat, questions, tmp_path, precision):
    torch.manual_seed(13)
    config = LoraConfig(target_modules="all-linear", use_dora=True, init_lora_weights=False)
    model = get_peft_model(load_base(chat.files, precision, nf4=False), config).eval()
    prompt, engine, expected = questions[0], start(chat, precision=precision), []
    untrained = texts(engine, [prompt], limit=3)
    for number in range(2):
        model.save_pretrained(folder := tmp_path / str(number))
        ids = torch.tensor([prompt], device=model.device)
        [ids] = model.generate(input_ids=ids, max_new_tokens=3, repetition_penalty=1.0)
        expected.append(chat.decode(ids[len(prompt) :].tolist()))
        assert texts(engine, [prompt], Adapter(folder, str(number)), limit=3) == expected[-1:]
        for name, weight in model.named_parameters():
            if "magnitude" in name:
                weight.data *= torch.rand_like(weight)
    assert expected[0] != expected[1]
    assert texts(engine, [prompt], limit=3) == untrained


def test_an_overflow_in_float16_is_not_taken_for_an_answer(chat, questions, tmp_path):
    folder = shutil.copytree(chat.files.folder, tmp_path / "large")
    weights = load_file(folder / "model.safetensors")
    weights["model.norm.weight"] *= 5e4
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    large = Chat(locate(Model(name=str(folder))))
    with pytest.raises(SpanrefError, match="overflows in float16"):
        texts(start(large, precision="float16"), questions)


def test_a_loop_is_cut_at_one_token_whatever_the_engine_and_the_drafts(engine, chat, questions):
    item = "tos\tS\n"
    grammars = [f"start: {json.dumps(item * times)}" for times in (30, 30, 9, 30)]
    queries = [Query("d", 0, "tos " * times, ("S",)) for times in (1, 9, 9, 30)]
    requests = Requests(
        questions,
        190,
        grammars=grammars,
        loop_finder=lambda number: LoopFinder(queries[number], get_format("tsv"), chat),
    )
    found = Answers(4).collect(engine.generate(requests))
    assert [(done.text, done.finish_reason, done.tokens) for done in found] == [
        (item * 5 + "to", "loop", 32),
        (item * 12, "loop", 72),
        (item * 9, "stop", 55),
        (item * 30, "stop", 181),
    ]


@pytest.mark.parametrize(
    ("limit", "expected"),
    [(3, ("tos", "length", 3)), (5, ("tos\tS", "length", 5)), (6, ("tos\tS", "stop", 6))],
)
def test_finish_reason_and_counts(engine, questions, adapters, limit, expected):
    progress = []
    answers = Answers(4, update=lambda done, *_: progress.append(done))
    found = complete(engine, questions, limit, adapters["tos\tS"], None, answers)
    assert {(done.text, done.finish_reason, done.tokens) for done in found} == {expected}
    assert (progress[0], progress[-1]) == (0, 4) and progress == sorted(progress)


def test_answers_are_kept_as_they_come_and_not_made_twice(engine, questions, adapters, tmp_path):
    first, second, journal = *adapters.values(), tmp_path / "journal"
    complete(engine, questions, 20, first, None, Answers(4, journal))
    journal.write_text(journal.read_text().rpartition("\n")[0])
    found = complete(engine, questions, 20, second, None, Answers(4, journal))
    assert Counter(done.text for done in found) == dict(zip(adapters, [3, 1], strict=True))


@pytest.mark.parametrize("constraint", ["source", "forward"])
@pytest.mark.parametrize("fmt", ["ixml", "mjson", "tsv", "occjson", "anchored"])
def test_each_prompt_keeps_to_its_own_grammar(engine, questions, adapters, fmt, constraint):
    queries = [Query("d", 0, text, ("S",)) for text in ("asma", "Sí", "fiebre <a", "no 🤒")]
    grammars = [grammar_for(get_format(fmt), query, constraint) for query in queries]

    def allowed(within):
        found = complete(engine, questions, 99, adapters["tos\tS"], within)
        pairs = zip(grammars, found, strict=True)
        return {conforms(g, done.text, finished=done.finish_reason == "stop") for g, done in pairs}

    assert (allowed(None), allowed(grammars)) == ({False}, {True})


@pytest.mark.skipif(torch.cuda.is_available(), reason="bfloat16 varies with the batch")
@pytest.mark.parametrize("fmt", ["gjson", "mjson"])
def test_forward_is_greedy_decoding_with_a_mask_at_every_step(engine, chat, questions, fmt):
    model = load_base(chat.files, auto_precision(), nf4=False)
    grammar = get_format(fmt).forward_grammar(Query("d", 0, "sí, tos y tos", ("S",)))
    vocabulary = Vocabulary(chat)

    def masked(prompt):
        follower, written = Follower(grammar, vocabulary), []
        while len(written) < 40 and not set(written) & set(chat.stop_ids):
            allowed = follower.allowed()
            logits = model(torch.tensor([prompt + written])).logits[0, -1]
            written.append(allowed[logits[allowed].argmax()])
            assert follower.consume_token(written[-1])
        return chat.decode(written)

    found = [done.text for done in complete(engine, questions, 40, None, [grammar] * 4)]
    assert found == [masked(prompt) for prompt in questions] and any(found)


def test_forward_leaves_a_right_answer_alone(engine, questions, adapters):
    grammars = [get_format("tsv").forward_grammar(Query("d", 0, "con tos", ("S",)))] * 4
    found = complete(engine, questions, 20, adapters["tos\tS"], grammars)
    assert {(done.text, done.finish_reason, done.tokens) for done in found} == {
        ("tos\tS", "stop", 6)
    }


def test_samples_keep_to_forward_and_repeat(engine, questions):
    grammar = get_format("tsv").forward_grammar(Query("d", 0, "sí, tos y asma", ("S",)))
    sampling = Sampling(1.5, 1.0, [1, 2, 3, 4])
    requests = Requests(questions[:1] * 4, 30, grammars=[grammar] * 4, sampling=sampling)
    first, again = (Answers(4).collect(engine.generate(requests)) for _ in range(2))
    assert first == again and len({done.text for done in first}) > 1
    assert all(conforms(grammar, d.text, finished=d.finish_reason == "stop") for d in first)


@pytest.mark.skipif(torch.cuda.is_available(), reason="bfloat16 varies with the batch")
def test_output_is_plain_greedy_decoding(engine, chat, questions, monkeypatch):
    model = load_base(chat.files, auto_precision(), nf4=False)

    def stock(penalty):
        options = {
            "max_new_tokens": 40,
            "eos_token_id": chat.stop_ids,
            "repetition_penalty": penalty,
        }
        return [
            model.generate(torch.tensor([p]), **options)[0, len(p) :].tolist() for p in questions
        ]

    # One more stop token makes the rows of a batch end at different steps.
    monkeypatch.setattr(chat, "stop_ids", [*chat.stop_ids, stock(1.0)[1][3]])
    expected = stock(1.0)
    assert len(set(map(len, expected))) > 1
    assert expected != stock(5.0)
    assert texts(engine, questions, limit=40) == list(map(chat.decode, expected))


@pytest.mark.skipif(torch.cuda.is_available(), reason="bfloat16 varies with the batch")
def test_a_family_that_is_not_tested_keeps_its_own_attention(questions, tmp_path):
    chat = Chat(locate(Model(name=str(save_random_base_model(tmp_path)))))
    model = load_base(chat.files, auto_precision(), nf4=False)
    options = {"max_new_tokens": 20, "eos_token_id": chat.stop_ids}
    stock = [model.generate(torch.tensor([p]), **options)[0, len(p) :].tolist() for p in questions]
    assert texts(start(chat), questions) == list(map(chat.decode, stock))


def test_what_prompts_share_is_read_once_and_shown_as_it_goes(chat, monkeypatch):
    monkeypatch.setattr(serving_weights.ServedBase, "tokens_a_pass", 50)
    prompts, shown = [[5] * 100 + [n] * n for n in (10, 40, 70)], []
    meter = Meter(lambda done, total, detail: shown.append(detail))
    Answers(3).collect(start(chat, concurrency=2).generate(Requests(prompts, 1, meter=meter)))
    assert re.fullmatch("50 of 220 tokens read, about .* left", shown[0])
    assert shown[-1] == "220 tokens read, 3 tokens written"


@pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU's room follows from its memory")
def test_a_batch_holds_no_more_than_its_cache_has_room_for(chat, monkeypatch):
    a_token = 2 * 2 * 64 * 4  # keys and values, layers, dimensions, bytes
    monkeypatch.setattr(serving_weights, "_CACHE_BYTES_ON_A_CPU", 100 * a_token)
    prompts = [[n] * n for n in (200, 48, 47, 18, 17, 16, 15, 14)]
    batches = start(chat).generate(Requests(prompts, 2))
    assert [list(batch) for batch in batches] == [[0], [1, 2], [3, 4, 5, 6], [7]]


def test_an_adapter_shows_in_the_probe(engine, questions, adapters):
    found = [engine.probe(questions[0], adapter) for adapter in (None, adapters["tos\tS"], None)]
    assert found[0] == found[2] != found[1]


@pytest.mark.filterwarnings("ignore:Found missing adapter keys")
def test_an_adapter_that_matches_no_module_is_refused(engine, questions, adapters, tmp_path):
    folder = shutil.copytree(adapters["tos\tS"].folder, tmp_path / "stray")
    weights = load_file(folder / WEIGHTS)
    save_file({k.replace(".layers.", ".blocks."): v for k, v in weights.items()}, folder / WEIGHTS)
    with pytest.raises(SpanrefError, match="stray: this adapter"):
        texts(engine, questions, Adapter(folder, "stray"))


@pytest.mark.skipif(torch.cuda.is_available(), reason="bfloat16 varies with the batch")
def test_drafts_that_are_partly_right_save_steps_and_change_nothing(chat, questions, monkeypatch):
    steps, forward, chance = [], LlamaForCausalLM.forward, random.Random(13)
    monkeypatch.setattr(
        LlamaForCausalLM, "forward", lambda *a, **k: steps.append(None) or forward(*a, **k)
    )
    monkeypatch.setattr(chat, "decode", list)
    plain = texts(start(chat), questions, limit=40)
    plain_steps = len(steps)

    def following(drafter, written, most):
        right = next(own for own in plain if own[: len(written)] == written)[len(written) :]
        return [token + (chance.random() < 0.2) for token in right[: chance.randint(0, most)]]

    monkeypatch.setattr(Drafter, "following", following)
    assert texts(start(chat, draft_tokens=6), questions, limit=40) == plain
    assert len(steps) - plain_steps < 0.7 * plain_steps


def test_a_draft_goes_on_from_where_the_copy_has_got_to():
    drafter = Drafter(b"la tos y la fiebre, la sed")
    copies = (b"la", b"la <S>", b"la <S>tos", b"la <S>tos</S>l", b"la <S>tos</S>l y la")
    drafts = [bytes(drafter.following(copy, 4)) for copy in copies]
    assert drafts == [b" tos", b"", b" y l", b"a fi", b" fie"]


def test_a_tag_is_drafted_from_its_last_use():
    assert bytes(Drafter(b"tos y sed").following(b"<Sign>tos</Sign> y <S", 4)) == b"ign>"


def test_drafts_narrow_as_the_batch_fills_or_guesses_fail():
    def widths(right, wrong, on_cpu=True):
        pace = Pace(8, on_cpu=on_cpu)
        for outcome in [True] * right + [False] * wrong:
            pace.note(right=outcome)
        return [pace.width(rows) for rows in (1, 32, 256)]

    assert widths(80, 20) == [8, 2, 0]
    assert widths(30, 70) == [2, 0, 0]
    assert widths(80, 20, on_cpu=False) == [8, 4, 1]


@pytest.mark.skipif(torch.cuda.is_available(), reason="bfloat16 varies with the batch")
def test_drafts_switch_off_while_they_are_wrong_and_on_again(chat, questions, monkeypatch):
    widths, forward = [], LlamaForCausalLM.forward
    monkeypatch.setattr(chat, "decode", list)
    prompts = questions[:1] * 32
    [plain] = texts(start(chat), prompts[:1], limit=40)

    def following(drafter, written, most):
        return [token + (len(written) < 6) for token in plain[len(written) :][:most]]

    def watched(*arguments, **options):
        widths.append(options["input_ids"].shape[1])
        return forward(*arguments, **options)

    monkeypatch.setattr(Drafter, "following", following)
    monkeypatch.setattr(LlamaForCausalLM, "forward", watched)
    assert texts(start(chat, concurrency=32, draft_tokens=8), prompts, limit=40) == [plain] * 32
    assert set(widths[3:8]) == {1} and max(widths[8:]) > 1


@needs_vllm
@pytest.mark.skipif(gpu_count() < 2, reason="it needs two GPUs")
def test_a_model_on_two_gpus_serves_its_adapters(chat, questions, adapters):
    with closing(start(chat, "vllm", gpus=2)) as divided:
        for answer, adapter in adapters.items():
            assert texts(divided, questions, adapter) == [answer] * 4


def test_vllm_is_the_default_where_it_is_installed(monkeypatch):
    monkeypatch.setattr("spanref.harness.engines.registry.find_spec", lambda name: object())
    assert choose_engine("auto") == "vllm"
    monkeypatch.setattr("spanref.harness.engines.registry.find_spec", lambda name: None)
    assert choose_engine("auto") == "transformers"
    monkeypatch.setattr("spanref.harness.engines.vllm_engine.find_spec", lambda name: None)
    with pytest.raises(SpanrefError, match="not installed"):
        ENGINES.get("vllm").check(None)


def test_an_adapters_answer_has_its_logprobs(engine, questions, adapters):
    requests = Requests(questions, 20, adapters["tos\tS"], with_logprobs=True)
    for done in Answers(4).collect(engine.generate(requests)):
        assert [start for start, _, _ in done.logprobs] == [*range(6)]
        assert all(-3 < logprob < 0 for _, _, logprob in done.logprobs)
