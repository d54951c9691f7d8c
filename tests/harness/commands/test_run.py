"""Whole studies on a tiny model: real training and generation, the store, and the report."""

import json
import os
import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pytest
import yaml
from support.needs import needs_model

needs_model()

import torch
from spanref.corpora import SpanrefError
from spanref.experiments.planning.runs import runs_of
from spanref.experiments.planning.task_data import load_task
from spanref.experiments.settings.schema import Decoding, Training
from spanref.harness import evaluate, plan, report, run, status
from spanref.harness.catalogue import load_study
from spanref.harness.engines.decoding import Decoder
from spanref.harness.engines.transformers_engine import TransformersEngine
from spanref.harness.jobs.gathering import gather_jobs
from spanref.harness.models.hardware import using_threads
from spanref.harness.prompting.encoding import Encoder
from spanref.harness.training import trainer
from support.studies import PROMPT, TASK, TRAINING, write_study
from transformers import set_seed


def stored(out):
    return {path.parent: path.read_bytes() for path in out.glob("store/*/*/record.json")}


def test_a_study_learns_and_reports(finished):
    runs = pd.read_csv(finished.folder / "results.csv")
    assert len(runs) == 2 * (1 + 1 + 2)
    assert set(runs.system) == {"tiny"}
    assert set(runs[runs.regime == "fine-tuned"].query("format == 'tsv'").f1) == {1}
    assert set(runs[runs.regime != "fine-tuned"].f1) == {0}
    # "tos\tS" and the end-of-turn token are six bytes; a fifth more, rounded up.
    assert set(runs.query("format == 'tsv'").limit) == {8}


def test_holm_covers_the_declared_family_only(finished):
    tested = finished.contrasts.query("family == 'tuning'")
    assert len(tested) == 2
    assert tested.p_holm.min() == pytest.approx(2 * tested.p_value.min())
    assert finished.contrasts.query("family != 'tuning'").p_value.isna().tolist() == [True] * 3


def test_users_text_stays_text(finished):
    page = (finished.folder / "report.html").read_text("utf-8")
    assert "<script>alert" not in page
    assert "&lt;script&gt;alert(1)" in page
    assert set(pd.read_csv(finished.folder / "results.csv").task) == {"'=task"}


def test_stored_generations_can_be_evaluated_by_hand(finished):
    row = finished.runs.iloc[0]
    generations = finished.folder / "store/runs" / row.run_key / "generations.jsonl"
    assert (
        evaluate(finished.folder.parent / "test.jsonl", generations, row.format).score.f1 == row.f1
    )


@pytest.mark.parametrize(
    ("changes", "adapters", "runs"),
    [
        ({"name": "renamed", "grounders": {"tsv": ["first", "all"]}}, 0, 0),
        ({"generation": {"engine": "transformers", "concurrency": 4}}, 0, 8),
        ({"example_seeds": [13, 17, 23]}, 0, 2),
        ({"training": TRAINING | {"epochs": 1}}, 2, 2),
        ({"prompts": {"p": PROMPT | {"instructions": {"tsv": "U", "ojson": "O"}}}}, 1, 4),
        ({"tasks": {"t": TASK | {"max_documents": {"test": 3}}}}, 0, 8),
    ],
)
def test_a_rerun_does_only_what_is_missing(copied, tiny_model, tmp_path, changes, adapters, runs):
    before = stored(copied)
    run(write_study(tmp_path / "elsewhere", tiny_model, **changes), out=copied)
    after = stored(copied)
    assert before.items() <= after.items()
    new = [path.parent.name for path in after.keys() - before.keys()]
    assert (new.count("adapters"), new.count("runs")) == (adapters, runs)


def test_other_weights_in_the_same_folder_are_a_cache_miss(finished, copied, tiny_model, tmp_path):
    first, second = (copied / "store/adapters" / key for key in finished.runs.adapter_key.dropna())
    shutil.copy(first / "adapter_model.safetensors", second)
    again = run(write_study(tmp_path, tiny_model), out=copied)
    assert (again.runs.run_key != finished.runs.run_key).sum() == 1


def test_an_interrupted_run_goes_on_from_its_last_batch(tiny_model, tmp_path, monkeypatch):
    decode, threads = Decoder.decode, []

    def counted(*arguments):
        threads.append(torch.get_num_threads())
        if len(threads) == 3:
            raise KeyboardInterrupt
        return decode(*arguments)

    monkeypatch.setattr(Decoder, "decode", counted)
    study = write_study(tmp_path, tiny_model, regimes="zero-shot", formats="tsv", contrasts=[])
    options = {"out": tmp_path, "changes": {"generation.concurrency": 2}, "workers": 0}
    with pytest.raises(KeyboardInterrupt):
        run(study, **options)
    assert not list(tmp_path.glob("store/runs/*"))
    with using_threads(threads[0] + 1):
        assert list(run(study, **options).runs.documents) == [8]
    assert threads == [threads[0]] * 5


def test_a_failed_training_holds_back_only_its_own_run(copied, tiny_model, tmp_path, monkeypatch):
    def exhaust(*arguments):
        torch.empty(2**60, dtype=torch.uint8)

    monkeypatch.setattr("spanref.harness.training.trainer.train_adapter", exhaust)
    study = write_study(tmp_path, tiny_model, seeds=[13, 5], example_seeds=[5])
    with pytest.raises(SpanrefError, match=r"2 jobs failed.\n- train .*: out of memory"):
        run(study, out=copied, workers=0)
    left = [(job.kind, job.state) for job in status(copied) if job.state != "done"]
    assert left == [("adapter", "failed")] * 2 + [("run", "waiting")] * 2


@pytest.mark.parametrize("whole_folder", [False, True])
def test_a_deleted_adapter_is_trained_only_for_a_missing_run(
    finished, copied, tiny_model, tmp_path, whole_folder
):
    for weights in copied.glob("store/adapters/*/*.safetensors"):
        shutil.rmtree(weights.parent) if whole_folder else weights.unlink()
    study = write_study(tmp_path, tiny_model)
    assert set(plan(study, out=copied).states.values()) == {"stored"}
    assert {job.state for job in status(copied)} == {"done"}
    for results in (report(copied), run(study, out=copied)):
        pd.testing.assert_frame_equal(results.runs, finished.runs)
    assert not list(copied.glob("store/adapters/*/*.safetensors"))

    more = {"changes": {"splits": ["test", "development"]}, "out": copied}
    more["only"] = {"format": "tsv", "regime": "fine-tuned"}
    assert list(plan(study, **more).states.values()) == ["to do", "stored", "to do"]
    again = run(study, **more).runs
    assert again.finished.all() and again.weights_sha256.nunique() == 1
    assert len(list(copied.glob("store/adapters/*/*.safetensors"))) == 1


def test_an_adapter_that_comes_back_changed_makes_all_its_runs_again(
    finished, copied, tiny_model, tmp_path, monkeypatch
):
    shutil.rmtree(copied / "store/adapters")
    # A GPU need not repeat a training, which another seed stands in for.
    monkeypatch.setattr(trainer, "set_seed", lambda seed: set_seed(seed + 1))
    study = write_study(tmp_path, tiny_model, splits=["test", "development"])
    again = run(study, out=copied, only={"format": "tsv", "regime": "fine-tuned"}, workers=0).runs
    [weights] = set(again.weights_sha256)
    assert again.finished.all() and weights != finished.runs.weights_sha256[0]


def test_a_new_setting_changes_keys_only_away_from_its_default(tiny_model, tmp_path):
    class LaterTraining(Training):
        label_smoothing: float = 0.0

    class LaterDecoding(Decoding):
        min_p: float = 0.0

    suite = load_study(write_study(tmp_path, tiny_model, regimes="fine-tuned", contrasts=[]))
    [part] = suite.parts

    def keys(label_smoothing, min_p):
        training = LaterTraining(**dict(part.training), label_smoothing=label_smoothing)
        generation = LaterDecoding.model_construct(**dict(part.generation), min_p=min_p)
        later = part.model_copy(update={"training": training, "generation": generation})
        grids = (replace(suite.grids[0], study=later),)
        return [job.key for job in gather_jobs(replace(suite, grids=grids), None, None).jobs]

    before = [job.key for job in gather_jobs(suite, None, None).jobs]
    assert keys(0.0, 0.0) == before
    assert not set(keys(0.1, 0.0)) & set(before)
    assert [key in before for key in keys(0.0, 0.7)] == [True, True, False, False]


def test_drafted_runs_are_stored_apart_and_their_agreement_is_reported(
    copied, tiny_model, tmp_path
):
    write_study(tmp_path, tiny_model, regimes="fine-tuned", contrasts=[])
    drafted = {"name": "drafted", "extends": "study.yaml", "generation": {"draft_tokens": 4}}
    (tmp_path / "both.yaml").write_text(yaml.safe_dump({"parts": ["study.yaml", drafted]}))
    found = run(tmp_path / "both.yaml", out=copied).runs
    assert (list(found.draft_tokens), found.run_key.nunique()) == ([0, 0, 4, 4], 4)
    [table] = copied.glob("tables/**/agreement.md")
    assert "drafts of 4" in table.read_text("utf-8")


def test_a_plan_knows_what_is_stored_and_counts_tokens(finished, tiny_model, tmp_path):
    study = finished.folder.parent / "study.yaml"
    assert set(plan(study, out=finished.folder).states.values()) == {"stored"}
    found = plan(study, out=finished.folder, changes={"example_seeds": [13, 23]})
    assert [name.split("/")[-2] for name, state in found.states.items() if state == "to do"] == [
        "examples-23"
    ] * 2

    tokens = plan(study, out=tmp_path).tokens[0]
    own = finished.runs.query("format == 'tsv'")
    trained = json.loads(
        stored(finished.folder)[finished.folder / "store/adapters" / own.adapter_key.iloc[0]]
    )
    assert tokens == {
        "format": "tsv",
        "adapters": 1,
        "runs": 4,
        "training": 20 * (trained["prompt_tokens"] + trained["target_tokens"]),
        "prompts": own.prompt_tokens.sum(),
        "expected_output": 4 * 8 * 6,
        "output_limit": 4 * 8 * 8,
    }


def test_a_plan_estimates_the_time_left_from_the_store(copied, tiny_model, tmp_path):
    study = write_study(tmp_path, tiny_model)
    for path in copied.glob("store/*/*/record.json"):
        record = json.loads(path.read_text())
        if "losses" in record:
            record["seconds"] = 20 * (record["prompt_tokens"] + record["target_tokens"]) / 100
        elif "output_tokens" in record:
            record["seconds"] = record["output_tokens"] / 2
        path.write_text(json.dumps(record))
    found = plan(study, out=copied, changes={"seeds": [5], "regimes": "fine-tuned"})
    expected = sum(own["training"] / 100 + own["expected_output"] / 2 for own in found.tokens)
    assert (found.seconds_left, found.unmeasured) == (pytest.approx(expected), 0)
    assert plan(study, out=copied, changes={"training.method": "lora"}).unmeasured == 2
    assert plan(study, out=tmp_path / "empty").seconds_left is None


def test_a_plan_notices_edited_and_absent_data(tiny_model, tmp_path):
    study = write_study(tmp_path, tiny_model, regimes="zero-shot", contrasts=[])
    run(study, out=tmp_path)
    write_study(tmp_path, tiny_model, "Sin tos {}.", regimes="zero-shot", contrasts=[])
    assert set(plan(study, out=tmp_path).states.values()) == {"to do; stored with other requests"}
    (tmp_path / "test.jsonl").unlink()
    found = plan(study, out=tmp_path)
    assert set(found.states.values()) == {"stored, but not checked"}
    assert found.missing[0].startswith("data: task '=task'")


def test_an_interrupted_study_reports_with_its_gaps_marked(tiny_model, tmp_path, monkeypatch):
    generate, calls = TransformersEngine.generate, iter(range(99))

    def five_runs(*arguments):
        if next(calls) == 1 + 5:  # The first is the engine's start.
            raise KeyboardInterrupt
        return generate(*arguments)

    monkeypatch.setattr(TransformersEngine, "generate", five_runs)
    with pytest.raises(KeyboardInterrupt):
        run(write_study(tmp_path, tiny_model), out=tmp_path, workers=0)
    found = report(tmp_path, all_tables=True)
    assert list(found.runs.finished) == list(found.runs.f1.notna()) == [True] * 5 + [False] * 3
    assert list(found.contrasts.finished) == [True] * 4 + [False]
    assert "3 of 8 runs are missing" in (tmp_path / "report.html").read_text("utf-8")
    *_, half, none = (
        line for line in (tmp_path / "tables/overview.md").open() if "two-shot" in line
    )
    assert r"| 0.000 \[1/2\] |" in half
    assert "| missing |" in none


def test_a_new_report_removes_its_own_stale_tables_only(copied, tiny_model, tmp_path):
    (copied / "tables/mine.csv").write_text("kept")
    assert (copied / "tables/example-sets.csv").exists()
    run(write_study(tmp_path, tiny_model), out=copied, only={"regime": "zero-shot"})
    assert not (copied / "tables/example-sets.csv").exists()
    assert (copied / "tables/mine.csv").exists()


def test_parts_that_cannot_be_paired_are_refused_before_training(tiny_model, tmp_path, write):
    write_study(tmp_path, tiny_model)
    parts = "parts: [study.yaml, {name: b, extends: study.yaml, tasks: {'*': {max_documents: 3}}}]"
    both = write("both.yaml", parts + "\ncontrasts: [{a: {study: b}, b: {study: study}}]")
    with pytest.raises(SpanrefError, match="b and study are contrasted on =task test, but differ"):
        run(both, out=tmp_path / "out")


def test_a_copied_folder_reports_the_same(cli, finished, copied):
    (copied / "results.csv").unlink()
    assert "fine-tuned − zero-shot" in cli("report", copied).out
    assert (copied / "results.csv").read_bytes() == (finished.folder / "results.csv").read_bytes()


def test_edited_generations_are_refused(copied):
    edited = next(copied.glob("store/runs/*/generations.jsonl"))
    edited.write_bytes(edited.read_bytes().replace(b'"output": "', b'"output": "x'))
    with pytest.raises(SpanrefError, match="changed since it was stored"):
        report(copied)


def test_zero_shot_needs_no_training_set(tiny_model, tmp_path):
    changes = {
        "tasks": {"t": {"test": "test.jsonl"}},
        "regimes": "zero-shot",
        "generation": {"engine": "transformers", "max_new_tokens": 3},
        "contrasts": [],
    }
    runs = run(write_study(tmp_path, tiny_model, **changes), out=tmp_path / "out").runs
    assert (list(runs.documents), list(runs.limit)) == ([8, 8], [3, 3])


def test_a_study_controls_its_prompts(tiny_model, chat, tmp_path):
    changes = {
        "tasks": {"t": TASK | {"labels": {"S": "un {síntoma}"}, "window": 8}},
        "prompts": {"p": PROMPT | {"system": "Sé breve."}},
    }
    [study] = load_study(write_study(tmp_path, tiny_model, **changes)).parts
    test = tmp_path / "test.jsonl"
    test.write_text(test.read_text().replace("Con", "Sin"))  # No query is shown its own text.
    job = next(job for job in runs_of(study) if job.at.regime == "two-shot")
    prompt = Encoder(study, job.setting, load_task(study, "t", None), chat).prompts(job)[1]
    question = "<|turn|>user:S: un {síntoma} T [%s]<|end|>\n<|turn|>assistant:"
    example = question % "Con tos" + "tos\tS<|end|>\n"
    expected = "26 Jul 2024<|turn|>system:Sé breve.<|end|>\n" + example * 2 + question % "20."
    assert chat.tokenizer.decode(prompt) == expected


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"training": {"max_tokens": 70}}, r"format ojson.*document 'd1\d'.*max_tokens allows 70"),
        (
            {"text": "Con tos {}" + "." * 400},
            "document 'd20': its two-shot prompt.*context of 1024",
        ),
        ({"text": "Con tos <|end|> {}"}, "control token"),
        ({"regimes": ["fine-tuned", "50-shot"], "contrasts": []}, "50 examples are asked for"),
        ({"models": ["./no/such/folder"]}, "no such folder"),
    ],
)
def test_refusals_come_before_any_training(tiny_model, tmp_path, changes, message):
    with pytest.raises(SpanrefError, match=message):
        run(write_study(tmp_path, tiny_model, **changes), out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


class GatedHub(BaseHTTPRequestHandler):
    """As the real hub does, it describes a gated model to anyone and refuses its files."""

    def do_GET(self):
        config = {
            "type": "file",
            "path": "config.json",
            "rfilename": "config.json",
            "size": 2,
            "oid": "b" * 40,
        }
        info = {"id": "org/gated", "sha": "a" * 40, "siblings": [config]}
        gated = "/resolve/" in self.path
        body = json.dumps([config] if "/tree/" in self.path else info).encode()
        self.send_response(401 if gated else 200)
        if gated:
            self.send_header("X-Error-Code", "GatedRepo")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET


def test_a_gated_model_stops_the_study_before_another_is_trained(tiny_model, tmp_path):
    study = write_study(tmp_path, tiny_model, models=[str(tiny_model), "org/gated"])
    with HTTPServer(("127.0.0.1", 0), GatedHub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        local = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(tmp_path / "hub"),
        }
        done = subprocess.run(
            [sys.executable, "-c", "from spanref.harness.cli import main; main()", "run", study],
            env=os.environ | local | {"HF_HUB_OFFLINE": "0", "HF_TOKEN": ""},
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        hub.shutdown()
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("error: model org/gated: it is gated.")
    assert not (tmp_path / "spanref-out").exists()
