"""Adapters that leave a study and join another, and base models."""

import json
import re
import shutil

import pytest
import yaml
from support.needs import needs_model

needs_model()

from spanref.corpora import SpanrefError
from spanref.harness import export, extract, plan, run
from support.manual import block, commands
from support.random_models import TINY, save_random_base_model, save_random_model
from support.studies import SHORT_STUDY, write_study


def outputs_of(results, row=0):
    file = results.folder / "store/runs" / results.runs.run_key[row] / "generations.jsonl"
    return [json.loads(line)["output"] for line in file.read_bytes().splitlines()]


def by_the_card(folder, monkeypatch):
    monkeypatch.chdir(folder)
    [snippet] = re.findall("```python\n(.*?)```", (folder / "README.md").read_text("utf-8"), re.S)
    assert "spanref" not in snippet.replace("spanref.json", "")
    exec(snippet, names := {})
    return [output for n in range(20, 28) for output in names["outputs"](f"Con tos {n}.")]


@pytest.fixture
def exported(finished, tmp_path):
    export(finished.folder, tmp_path / "my-adapter", to="adapter", only={"format": "tsv"})
    return tmp_path / "my-adapter"


@pytest.fixture
def joining(exported, finished, write, tmp_path):
    shutil.copy(finished.folder.parent / "test.jsonl", tmp_path)
    study = yaml.safe_load(block("systems.md", "adapter:"))
    study["generation"]["engine"] = "transformers"

    def joining(model=(), **changes):
        models = [study["models"][0] | dict(model)]
        return write("joining.yaml", yaml.safe_dump(study | {"models": models} | changes))

    return joining


def test_the_cards_snippet_gives_the_stored_generations(exported, finished, monkeypatch):
    assert by_the_card(exported, monkeypatch) == outputs_of(finished) == ["tos\tS"] * 8
    assert not any(b"Con tos" in path.read_bytes() for path in exported.iterdir())


def test_the_manuals_commands_export_and_extract(finished, cli, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("note.txt", "Con tos 99.")
    exporting, extracting = commands("systems.md")
    assert cli(exporting[0], finished.folder, *exporting[2:]).code == 0
    [span] = cli(*extracting).json()["spans"]
    assert 0.5 < span.pop("confidence") < 1
    assert span == {"start": 4, "end": 7, "label": "S", "text": "tos"}
    assert "exists already" in cli(exporting[0], finished.folder, *exporting[2:]).err


def test_it_joins_a_study_with_its_own_prompt_and_format(joining, exported, finished, tmp_path):
    study = joining(formats=["ojson", "tsv"], regimes=["fine-tuned", "zero-shot"])
    found = run(study, out=tmp_path / "out")
    assert found.runs[["system", "format", "regime", "f1"]].values.tolist() == [
        ["last-month", "tsv", "fine-tuned", 1]
    ]
    for column in ("weights_sha256", "prompt_tokens", "generations_sha256"):
        assert found.runs[column][0] == finished.runs[column][0]
    methods = (found.folder / "methods.txt").read_text("utf-8")
    assert "trained elsewhere" in methods and "Adapters were trained" not in methods
    assert extract(write_note(tmp_path), run=found.folder)[0].spans

    config = json.loads((exported / "adapter_config.json").read_text())
    (exported / "adapter_config.json").write_text(json.dumps(config | {"lora_alpha": 1}))
    assert [*plan(study, out=found.folder).states.values()] == [
        "to do; stored with other given_adapter"
    ]
    with pytest.raises(SpanrefError, match="not the adapter that made this run"):
        extract(write_note(tmp_path), run=found.folder)


def write_note(folder):
    (folder / "note.txt").write_text("Con tos 99.")
    return folder / "note.txt"


def test_any_peft_adapter_is_asked_as_the_study_says(joining, exported, tmp_path):
    (exported / "spanref.json").unlink()
    prompts = yaml.safe_load(write_study(tmp_path / "other", "").read_text())["prompts"]
    found = run(joining(formats=["tsv", "ojson"], prompts=prompts), out=tmp_path / "out")
    assert list(found.runs.f1) == [1, 0]


def test_an_adapter_that_does_not_suit_the_study_is_refused(
    joining, exported, tiny_model, tmp_path
):
    narrow = save_random_model(tmp_path / "narrow", TINY | {"intermediate_size": 64})
    retrained = save_random_model(tmp_path / "retrained", TINY | {"initializer_range": 0.2})
    task = {"notes": {"test": "test.jsonl", "labels": ["S", "E"]}}
    for changes, message in [
        ({"model": {"path": str(narrow)}}, "is for another base model.* no layer .* of its size"),
        ({"model": {"path": str(retrained)}}, "was trained on .*, whose files differ"),
        ({"model": {"adapter": "."}}, "no adapter_config.json here"),
        ({"formats": "mjson"}, "was taught tsv: add it to `formats`"),
        ({"regimes": "zero-shot"}, "`regimes` must have fine-tuned"),
        ({"tasks": task}, "was taught the labels S, in that order, and task 'notes' has S, E"),
    ]:
        with pytest.raises(SpanrefError, match=message):
            run(joining(**changes), out=tmp_path / "out")
    (exported / "adapter_model.safetensors").write_bytes(b"version https://git-lfs")
    with pytest.raises(SpanrefError, match="it is damaged"):
        run(joining(), out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_base_model_trains_generates_and_is_exported(tmp_path, monkeypatch):
    model = save_random_base_model(tmp_path / "gpt2")
    keys = SHORT_STUDY | {"formats": "tsv", "training": SHORT_STUDY["training"] | {"epochs": 25}}
    found = run(write_study(tmp_path, None, **keys | {"models": str(model)}), out=tmp_path / "out")
    assert found.runs.finished.all() and found.runs.f1[0] == 1
    assert "no chat template" in (found.folder / "methods.txt").read_text("utf-8")
    export(found.folder, tmp_path / "adapter", to="adapter")
    assert by_the_card(tmp_path / "adapter", monkeypatch) == outputs_of(found)
