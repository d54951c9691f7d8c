"""The language of the instructions, and examples that would give the answer away."""

import pytest
import yaml
from spanref.corpora import SpanrefError
from spanref.harness import plan, run

pytestmark = pytest.mark.usefixtures("bare_reports")

TEXTS = {
    "en": "The patient had a cough and was sent home with advice for the coming week",
    "es": "El paciente tenía tos y fue enviado a casa con consejos para la próxima semana",
    "tr": "Hastanın öksürüğü vardı ve gelecek hafta için tavsiyelerle evine gönderildi",
}


@pytest.fixture
def study(write, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def study(train, test, **keys):
        for name, texts in (("train", train), ("test", test)):
            lines = [
                {"id": f"{name}{n}", "text": t, "spans": [[1, 3, "S"]]} for n, t in enumerate(texts)
            ]
            write(f"{name}.jsonl", lines)
        settings = {
            "tasks": {"t": {"train": "train.jsonl", "test": "test.jsonl", "development": 0}},
            "models": {"name": "m", "server": {"url": server.url}},
            "formats": "mjson",
            "regimes": "zero-shot",
            "generation": {"max_new_tokens": 50},
        }
        return write("study.yaml", yaml.safe_dump(settings | keys))

    return study


def asked(server):
    return [" ".join(turn["content"] for turn in r["messages"]) for r in server.requests]


@pytest.mark.parametrize(("language", "words"), [("en", "Answer only"), ("es", "Responde solo")])
def test_instructions_follow_the_text_under_the_key_of_that_language(
    study, server, language, words
):
    texts = [TEXTS[language]], [f"{TEXTS[language]}."]
    run(study(*texts))
    assert words in asked(server)[-1]
    named = study(*texts, prompts={"default": {"language": language}})
    assert {*plan(named).states.values()} == {"stored"}


def test_another_language_is_the_users_to_choose(study, server):
    texts = [TEXTS["tr"]], [f"{TEXTS['tr']}."]
    with pytest.raises(SpanrefError, match=r"in the language 'tr'.*`language: en`"):
        run(study(*texts))
    assert not server.requests
    run(study(*texts, prompts={"default": {"language": "en"}}))
    assert "Answer only" in asked(server)[-1]


@pytest.mark.parametrize("examples", ["random", "bm25"])
def test_a_text_is_never_its_own_example(study, server, examples):
    train = [" Con tos seca.\n", "Con  tos seca.", "Con asma."]
    keys = {"regimes": "one-shot", "example_seeds": [1, 2, 3, 4]}
    run(study(train, ["Con tos seca."], prompts={"p": {"examples": examples}}, **keys))
    assert {"Con asma." in prompt for prompt in asked(server) if "tos seca" in prompt} == {True}
