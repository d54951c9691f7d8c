"""A model's template arguments, and templates that would otherwise go wrong."""

import json
import shutil

import pytest
from pydantic import ValidationError
from spanref.corpora import SpanrefError
from spanref.experiments.settings.files import parse_yaml
from spanref.experiments.settings.models import Model
from spanref.experiments.settings.sections import identity
from spanref.harness import run
from spanref.harness.jobs.base import Memo
from spanref.harness.jobs.local_model import chat_of
from support.manual import block
from support.studies import stored, write_study

# As Qwen3's has it.
THINKING = (
    "{% if add_generation_prompt and enable_thinking is defined and enable_thinking is false %}"
    "<think></think>{% endif %}"
)


@pytest.fixture
def folder(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    template = folder / "chat_template.jinja"
    template.write_text("{{ strftime_now('%Y-%m-%d') }} " + template.read_text() + THINKING)
    return folder


def prompt(folder, memo=None, **arguments):
    chat = chat_of(Model(name=str(folder), template_arguments=arguments), memo or Memo())
    return chat.decode(chat.prompt_ids([{"role": "user", "content": "?"}]))


def test_the_clock_is_fixed(folder):
    assert prompt(folder).startswith("2024-07-26 26 Jul 2024<|turn|>")


def test_a_template_that_is_given_its_date_writes_what_it_always_did(folder, chat):
    """As Llama 3.2's does."""
    (folder / "chat_template.jinja").write_text(
        "  {% if not date_string is defined and strftime_now is defined %}\n"
        "{% set date_string = strftime_now('%d %b %Y') %}{% endif %}" + chat.tokenizer.chat_template
    )
    assert prompt(folder) == prompt(chat.files.folder)


def test_two_models_of_one_folder_keep_their_own_arguments(folder):
    memo = Memo()
    assert prompt(folder, memo, enable_thinking=False).endswith("assistant:<think></think>")
    assert prompt(folder, memo, enable_thinking=True).endswith("assistant:")
    assert prompt(folder, memo).endswith("assistant:")


@pytest.mark.parametrize(
    ("name", "message"),
    [("thinking", "is not in its chat template"), ("messages", "cannot be set")],
)
def test_an_argument_that_would_do_nothing_or_harm_is_refused(folder, name, message):
    with pytest.raises(SpanrefError, match=f"'{name}' {message}"):
        prompt(folder, **{name: False})


def test_arguments_in_a_study_file_have_their_types():
    written = (
        """{name: m, template_arguments: {a: false, b: True, c: "false", d: [1e-2, NO, 07]}}"""
    )
    arguments = Model.model_validate(parse_yaml(written, "study")).template_arguments
    assert json.dumps(arguments) == '{"a": false, "b": true, "c": "false", "d": [0.01, "NO", "07"]}'


def test_arguments_are_in_an_id_only_if_given_and_are_refused_for_a_server():
    given = {"template_arguments": {"enable_thinking": False}}
    assert "template_arguments" not in identity(Model(name="m"))
    assert identity(Model(name="m", **given)) == identity(Model(name="m")) | given
    with pytest.raises(ValidationError, match="applies its own template"):
        Model(name="m", server="http://localhost:8000/v1", **given)


def test_a_mistral_model_keeps_the_tokenizer_that_has_its_template(folder):
    pytest.importorskip("mistral_common")
    expected = prompt(folder)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"model_type": "mistral"}))
    (folder / "tekken.json").write_text("{}")
    assert prompt(folder) == expected


def test_a_model_that_thinks_unasked_needs_room_for_it(folder, tmp_path):
    study = write_study(tmp_path, folder, regimes="zero-shot", formats="tsv", contrasts=[])
    with pytest.raises(SpanrefError, match=r"reasons before it answers.*enable_thinking: false"):
        run(study, out=tmp_path, changes={"generation.max_new_tokens": None})


@pytest.mark.parametrize("told", [True, False])
def test_a_model_that_thinks_has_its_reasoning_stored_apart(folder, tmp_path, monkeypatch, told):
    def thinking(engine, requests):
        written = [engine._chat.target_ids("asma\tS</think>\n\ntos\tS")] * 7
        yield dict(enumerate(map(engine.completion, [*written, written[0][:4]])))

    engine = "spanref.harness.engines.transformers_engine.TransformersEngine"
    monkeypatch.setattr(f"{engine}.generate", thinking)
    study = write_study(tmp_path, folder, regimes="zero-shot", formats="tsv", contrasts=[])
    manual = block("prompting.md", "Qwen3").replace("Qwen/Qwen3-4B", str(folder))
    changes = parse_yaml(manual, "manual") if told else {"generation.max_new_tokens": 99}
    [row] = run(study, out=tmp_path, changes=changes).runs.itertuples()
    assert (row.tp, row.candidates, row.queries_failed, row.reasoning_tokens) == (
        7,
        7,
        1,
        7 * 7 + 4,
    )
    [lines] = stored(tmp_path, "generations.jsonl").values()
    assert json.loads(lines.splitlines()[0])["reasoning"] == "asma\tS"
