"""Our grammars, driven through the guidance backend of the vLLM that is pinned.

`make test` downloads its wheel. The backend's one file runs here with its imports stubbed.
"""

import sys
from dataclasses import dataclass
from enum import Enum
from types import ModuleType, SimpleNamespace
from unittest.mock import MagicMock, patch
from zipfile import ZipFile

import pytest
from support.needs import needs_model

needs_model()
from llguidance.torch import allocate_token_bitmask
from spanref.corpora import Query, Span
from spanref.formats import get_format
from spanref.formats.base import grammar_for
from spanref.harness.engines.server import by_grammar
from spanref.harness.engines.vllm_grammars import VllmGrammars
from spanref.harness.prompting.grammars import PROOF, PROOF_GRAMMAR, ended_by_tokens
from support.paths import PROJECT
from transformers import AutoTokenizer

BACKEND = "vllm/v1/structured_output/backend_guidance.py"
Options = Enum("Options", "JSON JSON_OBJECT REGEX GRAMMAR")
SENTENCE = "Varón con tos <leve> y fiebre. "
LONG = Query("d", 0, (SENTENCE * 80).strip(), ("S",))
SPANS = [Span(n + 10, n + 13, "S") for n in range(0, len(LONG.text), 10 * len(SENTENCE))]


@dataclass
class Backend:
    vllm_config: object
    tokenizer: object
    vocab_size: int


@pytest.fixture(scope="module")
def guidance():
    if not (wheel := next((PROJECT / ".venv" / "pinned-vllm").glob("*.whl"), None)):
        pytest.skip("`make test` downloads the pinned vLLM")
    import llguidance.hf  # noqa: F401 - before the modules are put back

    with ZipFile(wheel) as files:
        source = files.read(BACKEND).decode()
    names = [line.split()[1] for line in source.splitlines() if line.startswith("from vllm")]
    stubs = {name: MagicMock() for name in names}
    stubs["vllm.utils.import_utils"].LazyLoader = lambda _, scope, name: sys.modules[name]
    stubs["vllm.utils.mistral"].is_mistral_tokenizer = lambda tokenizer: False
    types = stubs["vllm.v1.structured_output.backend_types"]
    types.StructuredOutputBackend, types.StructuredOutputGrammar = Backend, object
    types.StructuredOutputOptions = Options
    module = ModuleType("backend_guidance")
    with patch.dict(sys.modules, stubs | {module.__name__: module}):
        exec(source, vars(module))
    return module


@pytest.fixture(params=["<|eos|>", "<|end|>"], ids=["turns end otherwise", "turns end in the EOS"])
def model(request, chat, guidance):
    tokenizer = AutoTokenizer.from_pretrained(chat.files.folder, eos_token=request.param)
    backend = guidance.GuidanceBackend(MagicMock(), tokenizer, len(tokenizer))
    stop_ids = sorted({chat.end_of_turn, tokenizer.eos_token_id})

    def after(grammar, text):
        """The backend's state once it has offered and taken each token of the text."""
        state = backend.compile_grammar(Options.GRAMMAR, grammar)
        for token in tokenizer.encode(text, add_special_tokens=False):
            assert token in offered(state) and state.accept_tokens("", [token])
        return state

    def offered(state):
        state.fill_bitmask(mask := allocate_token_bitmask(1, len(tokenizer)), 0)
        assert not state.ll_matcher.is_error()
        words = mask[0].tolist()
        return [n for n in range(len(tokenizer)) if words[n // 32] >> n % 32 & 1]

    grammars = VllmGrammars(tokenizer, stop_ids)
    return SimpleNamespace(**locals())


def assert_ends(model, grammar, text):
    state = model.after(model.grammars.whole(grammar), text)
    [end] = model.offered(state)
    assert end in model.grammars.stop_ids and state.accept_tokens("", [end])


@pytest.mark.parametrize(
    ("name", "constraint"), [("ixml", "source"), ("brackets", "forward"), ("mjson", "source")]
)
def test_a_whole_answer_for_a_long_document_ends(model, name, constraint):
    fmt = get_format(name)
    assert_ends(model, grammar_for(fmt, LONG, constraint), fmt.serialise(LONG, SPANS))


def test_the_proof_would_catch_an_ending_that_names_the_eos(model):
    assert_ends(model, PROOF_GRAMMAR, PROOF)
    state = model.after(ended_by_tokens(PROOF_GRAMMAR, model.stop_ids), PROOF)
    assert not state.accept_tokens("", [model.tokenizer.eos_token_id])


def test_a_server_reaches_its_stop_text_after_a_long_copy(model):
    fmt = get_format("ixml")
    request = by_grammar(grammar_for(fmt, LONG, "source"))
    state = model.after(request["structured_outputs"]["grammar"], fmt.serialise(LONG, SPANS))
    for _ in range(8):  # The engine runs ahead of the process that looks for the text.
        [token] = model.offered(state)
        assert [model.tokenizer.decode([token])] == request["stop"]
        assert state.accept_tokens("", [token])


def test_a_server_is_not_stopped_by_a_character_of_the_text():
    query = Query("d", 0, "a\x04b", ("S",))
    [stop] = by_grammar(grammar_for(get_format("ixml"), query, "source"))["stop"]
    assert stop not in query.text


@pytest.mark.parametrize(("others", "may_end"), [([], True), ([7, 90], True), ([7, 90], False)])
def test_the_mask_of_one_token_offers_and_takes_just_those(model, others, may_end):
    allowed = sorted(others + model.stop_ids * may_end)
    for token in allowed:
        state = model.after(model.grammars.one_token(allowed), "")
        assert model.offered(state) == allowed and state.accept_tokens("", [token])
